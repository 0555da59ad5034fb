// Package pemtext finds and repairs what copying, pasting and saving do to keys and certificates in
// PEM form. No error of its own quotes the input.
package pemtext

import (
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxSize is the most text that Repair accepts. It holds several hundred certificates.
const MaxSize = 1 << 20

var errPublicKey = errors.New("the text is a public key, not a private key or a certificate: use the other file of the pair")

// Repair returns the keys and certificates in text, in order and well formed, or text itself if they already are. It
// fails unless each of them parses, as far as that can be checked without a passphrase.
func Repair(text string) (string, error) {
	if len(text) > MaxSize {
		return "", fmt.Errorf("the text has %d bytes, and the limit is %d", len(text), MaxSize)
	}
	blocks, intact := decodeIntact(text)
	if !intact {
		var err error
		if blocks, err = salvage(text); err != nil {
			return "", err
		}
	}
	if !slices.ContainsFunc(blocks, func(b block) bool { return !b.public() }) {
		return "", errPublicKey
	}
	var repaired strings.Builder
	for i, b := range blocks {
		if err := b.verify(); err != nil {
			return "", fmt.Errorf("%s %w: copy it again from its source", b.name(i, len(blocks)), err)
		}
		b.writeTo(&repaired)
	}
	if intact {
		return text, nil
	}
	return repaired.String(), nil
}

var (
	wellFormed = regexp.MustCompile(`(?m)^-----BEGIN [A-Z0-9 ]+-----\n(?:(?:[\w-]+: .*\n)+\n)?(?:[A-Za-z0-9+/=]{1,76}\n)+-----END [A-Z0-9 ]+-----\n`)
	// OpenSSH reads a key only at the very start of a file, so nothing blank may come first.
	blankStart = regexp.MustCompile(`^` + filler + `+-----BEGIN`)
)

// decodeIntact returns the blocks of a text that needs no repair. Comments may stand between them.
func decodeIntact(text string) (blocks []block, intact bool) {
	found := wellFormed.FindAllString(text, -1)
	if len(found) == 0 || 2*len(found) != countMarkers(unescape(text)) || strings.Contains(text, "\r") || blankStart.MatchString(text) {
		return nil, false
	}
	for _, encoded := range found {
		decoded, _ := pem.Decode([]byte(encoded))
		if decoded == nil || decoded.Type != labelOf(decoded.Type) {
			return nil, false
		}
		blocks = append(blocks, block{Block: *decoded, width: defaultWidth})
	}
	return blocks, true
}
