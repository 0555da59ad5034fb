// Package keys makes keys and certificates with OpenSSH and OpenSSL, and damages them as people do.
package keys

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

// Passphrase protects the encrypted keys.
const Passphrase = "example-passphrase"

// ForSSH are shell lines that write each kind of key that a provisioner can use to the file "key".
var ForSSH = map[string]string{
	"pkcs1":           "ssh-keygen -q -N '' -t rsa -b 2048 -m PEM -f key",
	"pkcs8-rsa":       "openssl genpkey -quiet -algorithm RSA -out key",
	"pkcs8-ed25519":   "openssl genpkey -algorithm ED25519 -out key",
	"ec":              "openssl ecparam -genkey -noout -name prime256v1 -out key",
	"openssh-rsa":     "ssh-keygen -q -N '' -t rsa -b 2048 -f key",
	"openssh-ecdsa":   "ssh-keygen -q -N '' -t ecdsa -f key",
	"openssh-ed25519": "ssh-keygen -q -N '' -t ed25519 -f key",
}

// Others are the same for what it cannot use: encrypted keys, unusual ones, and certificates.
var Others = map[string]string{
	"encrypted-aes":     "openssl genrsa -traditional -aes256 -passout pass:" + Passphrase + " -out key 2048",
	"encrypted-des":     "openssl genrsa -traditional -des3 -passout pass:" + Passphrase + " -out key 2048",
	"encrypted-pkcs8":   "openssl genpkey -algorithm ED25519 -aes128 -pass pass:" + Passphrase + " -out key",
	"encrypted-openssh": "ssh-keygen -q -N " + Passphrase + " -a 1 -t ed25519 -f key",
	"ed448":             "openssl genpkey -algorithm ED448 -out key",
	"secp256k1":         "openssl ecparam -genkey -name secp256k1 -out key",
	"pkcs8-secp256k1":   "openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:secp256k1 -out key",
	"chain": "openssl req -x509 -newkey ed25519 -nodes -subj /CN=root -keyout root.key -out root.crt && " +
		"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=leaf -CA root.crt -CAkey root.key -keyout leaf.key -out leaf.crt && cat leaf.key leaf.crt root.crt >key",
}

// Make runs one of those lines, and returns the key.
func Make(t testing.TB, line string) string {
	t.Helper()
	testenv.OpenSSL.Path(t)
	shell := exec.Command("sh", "-ec", line)
	shell.Dir, shell.Env = t.TempDir(), append(testenv.Environ(t), "PATH="+filepath.Dir(testenv.SSHKeygen.Path(t))+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	key, err := os.ReadFile(filepath.Join(shell.Dir, "key"))
	if err != nil {
		t.Fatal(err)
	}
	return string(key)
}

// Damage is one thing that happens to a key.
type Damage struct {
	Name string
	Do   func(string) string
}

func replacing(name string, pairs ...string) Damage {
	return Damage{name, strings.NewReplacer(pairs...).Replace}
}

func asJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// Damages can be combined in any order.
var Damages = []Damage{
	replacing("spaces", "\n", " "),
	replacing("escaped", "\n", `\n`),
	replacing("joined", "\n", ""),
	replacing("crlf", "\n", "\r\n"),
	replacing("cr", "\n", "\r"),
	replacing("doubled", "\n", "\n\n"),
	replacing("trailing-spaces", "\n", " \t\n"),
	replacing("no-break-spaces", "\n", "\u00a0", " ", "\u00a0"),
	replacing("spaces-to-breaks", " ", "\n"),
	replacing("no-spaces", " ", "", "\n", ""),
	replacing("dashes", "-----", "\u2014\u2014-"),
	{"indented", func(s string) string { return "    " + strings.ReplaceAll(s, "\n", "\n    ") }},
	{"mailed", func(s string) string { return "> " + strings.ReplaceAll(s, "\n", "\n> ") }},
	{"trimmed", strings.TrimSpace},
	{"blank-first", func(s string) string { return "\n" + s }},
	{"quoted", func(s string) string { return `"` + s + `"` }},
	{"single-quoted", func(s string) string { return "'" + s + "'" }},
	{"notepad", func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }},
	{"json", asJSON},
	{"json-escaping-more", func(s string) string { return strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(asJSON(s)) }},
}
