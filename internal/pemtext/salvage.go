package pemtext

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// filler is what damage puts between the characters that count: any space, invisible marks, the zero
// bytes of UTF-16, quotes, the commas of a list of lines, and what continues or quotes a line.
const filler = `[\s\v\x{85}\pZ\p{Cf}\x00\x{FFFD}"'` + "`" + `\p{Pi}\p{Pf},\\>]`

func isFiller(r rune) bool {
	return unicode.In(r, unicode.White_Space, unicode.Z, unicode.Cf, unicode.Pi, unicode.Pf) || strings.ContainsRune("\x00\uFFFD\"'`,\\>", r)
}

var (
	// A word processor may have merged a marker's hyphens into dashes. marker matches only one trailing dash, because
	// the rest may belong to the next marker.
	markerStart = regexp.MustCompile(`\p{Pd}{2,}(BEGIN|END)`)
	marker      = regexp.MustCompile(markerStart.String() + `((?:[A-Z0-9]|` + filler + `)+?)\p{Pd}`)
	// An escape of JSON or a shell, perhaps escaped again.
	escape = regexp.MustCompile(`\\+(?:[nrt/]|u[0-9a-fA-F]{4})`)
	// The headers of an encrypted key, without filler. The IV runs into the body, and its cipher says where.
	encryption = regexp.MustCompile(`^Proc-Type:4ENCRYPTEDDEK-Info:(?:` +
		`((?:AES|ARIA|CAMELLIA|SEED|SM4)[A-Z0-9-]*?-(?:CBC|CFB|OFB))([0-9A-Fa-f]{32})|([A-Z0-9-]+?-(?:CBC|CFB|OFB))([0-9A-Fa-f]{16}))`)
	publicKeyLine = regexp.MustCompile(`(?:ssh-[a-z0-9]+|ecdsa-sha2-\w+)\S* AAAA|BEGIN SSH2 PUBLIC KEY`)
)

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\x00", ""), func(escaped string) string {
		letters := strings.TrimLeft(escaped, `\`)
		if unquoted, err := strconv.Unquote(`"\` + letters + `"`); err == nil {
			return unquoted
		}
		return letters
	})
}

func countMarkers(text string) int { return len(markerStart.FindAllStringIndex(text, -1)) }

// salvage returns what lies between each pair of markers, and drops the text around them.
func salvage(damaged string) ([]block, error) {
	text := unescape(damaged)
	markers := marker.FindAllStringSubmatchIndex(text, -1)
	if len(markers) != countMarkers(text) {
		return nil, errors.New("the key or certificate is truncated within a BEGIN or END line: copy it again from its source")
	}
	if len(markers) == 0 {
		return nil, identify(text)
	}
	kind := func(m []int) string { return text[m[2]:m[3]] }
	label := func(m []int) string { return labelOf(text[m[4]:m[5]]) }

	var blocks []block
	count := (len(markers) + 1) / 2
	for pair := range slices.Chunk(markers, 2) {
		var b block
		b.Type = label(pair[0])
		name := b.name(len(blocks), count)
		switch {
		case strings.HasPrefix(b.Type, "PGP"):
			return nil, errors.New("the text is OpenPGP armor, not PEM")
		case kind(pair[0]) == "END":
			return nil, fmt.Errorf("%s is truncated: its BEGIN line is missing. Copy it again from its source", name)
		case len(pair) == 1 || kind(pair[1]) == "BEGIN" || label(pair[1]) != b.Type:
			return nil, fmt.Errorf("%s is truncated: its END line is missing. Copy it again from its source", name)
		}
		if err := b.decode(text[pair[0][1]:pair[1][0]]); err != nil {
			return nil, fmt.Errorf("%s %w: copy it again from its source", name, err)
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// decode fills in the block from the text between its markers.
func (b *block) decode(text string) (err error) {
	lines := strings.FieldsFunc(strings.TrimLeftFunc(text, func(r rune) bool { return unicode.Is(unicode.Pd, r) }), isFiller)
	body := strings.Join(lines, "")
	if headers := encryption.FindStringSubmatch(body); headers != nil {
		b.Headers = map[string]string{"DEK-Info": headers[1] + headers[3] + "," + headers[2] + headers[4]}
		body = body[len(headers[0]):]
	}
	if b.Bytes, err = base64.StdEncoding.DecodeString(body); err != nil || body == "" {
		return errMangled
	}

	// Keep the original line length if it can still be seen. Otherwise use the format's usual one.
	b.width = defaultWidth
	if b.Type == openSSHKey {
		b.width = openSSHWidth
	}
	if n := len(lines); n > 1 && slices.Contains([]int{defaultWidth, openSSHWidth, 76}, len(lines[n-2])) && (len(body)-len(lines[n-1]))%len(lines[n-2]) == 0 {
		b.width = len(lines[n-2])
	}
	return nil
}

// identify says what a text without a key or certificate is instead.
func identify(text string) error {
	switch trimmed := strings.TrimFunc(text, isFiller); {
	case trimmed == "":
		return errors.New("the text is empty")
	case publicKeyLine.MatchString(text):
		return errPublicKey
	case strings.HasPrefix(trimmed, "PuTTY-User-Key-File"):
		return errors.New("the text is a PuTTY key, not PEM: export it with puttygen -O private-openssh")
	case strings.HasPrefix(trimmed, "LS0tLS1CRUdJT"):
		return errors.New("the text is PEM that was encoded as base64 once more: pass it through base64decode() first")
	}
	return errors.New("the text is plain text, not a key or a certificate: it has no -----BEGIN line")
}
