package pemtext

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

const (
	openSSHKey = "OPENSSH PRIVATE KEY"

	defaultWidth = 64
	openSSHWidth = 70

	// largestKey is twice a 16,384-bit RSA key. Checking a larger one would take too long.
	largestKey = 20 << 10
)

// labels are the kinds of block that have a name in errors, with their parsers. The rest, and those
// without a parser, need only be ASN.1.
var labels = map[string]func(pem.Block) error{
	"RSA PRIVATE KEY": der(x509.ParsePKCS1PrivateKey),
	"PRIVATE KEY":     der(x509.ParsePKCS8PrivateKey),
	"EC PRIVATE KEY":  der(x509.ParseECPrivateKey),
	"CERTIFICATE":     der(x509.ParseCertificate),
	openSSHKey:        parseOpenSSH,

	"ENCRYPTED PRIVATE KEY": nil, "DSA PRIVATE KEY": nil, "EC PARAMETERS": nil, "DH PARAMETERS": nil,
	"CERTIFICATE REQUEST": nil, "X509 CRL": nil, "PUBLIC KEY": nil, "RSA PUBLIC KEY": nil,
}

// labelOf restores the spaces in a damaged label.
func labelOf(text string) string {
	words := strings.FieldsFunc(text, isFiller)
	for label := range labels {
		if strings.ReplaceAll(label, " ", "") == strings.Join(words, "") {
			return label
		}
	}
	return strings.Join(words, " ")
}

// block is a key or a certificate, and the length of its lines.
type block struct {
	pem.Block

	width int
}

func (b block) public() bool { return strings.HasSuffix(b.Type, "PUBLIC KEY") }

func (b block) name(index, count int) string {
	name := "the block"
	if _, known := labels[b.Type]; known {
		name = "the " + b.Type
	}
	if count > 1 {
		name += fmt.Sprintf(" (%d of %d)", index+1, count)
	}
	return name
}

var errMangled = errors.New("does not parse, so part of it is truncated or altered")

func (b block) verify() error {
	if strings.HasSuffix(b.Type, "PRIVATE KEY") && len(b.Bytes) > largestKey {
		return fmt.Errorf("has %d bytes, and the limit for a private key is %d", len(b.Bytes), largestKey)
	}
	if info, encrypted := b.Headers["DEK-Info"]; encrypted {
		// Without the passphrase, only the length can be checked: it must be a multiple of the block size, which is the IV's length.
		cipher, text, _ := strings.Cut(info, ",")
		iv, err := hex.DecodeString(text)
		if err != nil || len(iv) == 0 || len(b.Bytes) == 0 || strings.HasSuffix(cipher, "CBC") && len(b.Bytes)%len(iv) != 0 {
			return errMangled
		}
		return nil
	}
	if rest, err := asn1.Unmarshal(b.Bytes, new(asn1.RawValue)); b.Type != openSSHKey && (err != nil || len(rest) > 0 && b.Type != "TRUSTED CERTIFICATE") {
		return errMangled
	}
	if parse := labels[b.Type]; parse != nil {
		if err := parse(b.Block); err != nil && !beyondGo(err) {
			return errMangled
		}
	}
	return nil
}

// beyondGo reports whether a parser stopped at something valid that Go does not support, such as an Ed448 key, a
// security key, or an old root's serial number. The parsers have no sentinel errors for these.
func beyondGo(err error) bool {
	return slices.ContainsFunc([]string{"unknown algorithm", "unknown elliptic curve", "unknown curve", "unsupported elliptic curve", "unhandled key type", "negative serial number"},
		func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func der[T any](parse func([]byte) (T, error)) func(pem.Block) error {
	return func(b pem.Block) error {
		_, err := parse(b.Bytes)
		return err
	}
}

func parseOpenSSH(b pem.Block) error {
	_, err := ssh.ParseRawPrivateKey(pem.EncodeToMemory(&b))
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		return nil
	}
	return err
}

func (b block) writeTo(out *strings.Builder) {
	fmt.Fprintf(out, "-----BEGIN %s-----\n", b.Type)
	if info, encrypted := b.Headers["DEK-Info"]; encrypted {
		fmt.Fprintf(out, "Proc-Type: 4,ENCRYPTED\nDEK-Info: %s\n\n", info)
	}
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(b.Bytes)), b.width) {
		fmt.Fprintf(out, "%s\n", line)
	}
	fmt.Fprintf(out, "-----END %s-----\n", b.Type)
}
