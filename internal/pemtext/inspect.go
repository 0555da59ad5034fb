package pemtext

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// anyBlock matches from the start of a block to its end, or to the end of a text that was cut short.
var anyBlock = regexp.MustCompile(`(?s)-----BEGIN.+?(?:-----END[^-]*-----|\z)`)

// Inspect returns when each certificate in text expires, and whether it has a private key with no passphrase.
// They may be damaged, or inside a document such as JSON.
func Inspect(text string) (expiries []time.Time, bareKey bool) {
	for _, found := range anyBlock.FindAllString(unescape(text), -1) {
		if repaired, err := Repair(found); err == nil {
			found = repaired
		}
		label, _, _ := strings.Cut(strings.TrimPrefix(found, "-----"), "-----")
		if strings.Contains(label, "PRIVATE") {
			_, err := ssh.ParseRawPrivateKey([]byte(found))
			bareKey = bareKey || !strings.Contains(found, "ENCRYPTED") && !errors.As(err, new(*ssh.PassphraseMissingError))
		} else if decoded, _ := pem.Decode([]byte(found)); decoded != nil {
			if certificate, err := x509.ParseCertificate(decoded.Bytes); err == nil {
				expiries = append(expiries, certificate.NotAfter)
			}
		}
	}
	return expiries, bareKey
}
