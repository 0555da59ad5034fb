package pemtext_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"

	"golang.org/x/crypto/ssh"
	"pgregory.net/rapid"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/pemtext"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/keys"
)

func TestMain(m *testing.M) { testenv.Seeded(m, 2000) }

func damage(name string) func(string) string {
	return keys.Damages[slices.IndexFunc(keys.Damages, func(d keys.Damage) bool { return d.Name == name })].Do
}

func TestKeysOfOpenSSHAndOpenSSLComeBackExactly(t *testing.T) {
	lines := maps.Clone(keys.ForSSH)
	maps.Copy(lines, keys.Others)
	for name, line := range lines {
		t.Run(name, func(t *testing.T) {
			key := keys.Make(t, line)
			if got, err := pemtext.Repair(key); got != key || pemtext.Warning(key) != "" {
				t.Fatalf("the intact key changed or warns: %v %s", err, pemtext.Warning(key))
			}
			for _, d := range keys.Damages {
				if got, err := pemtext.Repair(d.Do(key)); got != key {
					t.Errorf("%s: %v\n%s", d.Name, err, got)
				}
			}
			for _, truncated := range []string{key[:len(key)-40], key[:len(key)-10], key[40:], key[:len(key)-60] + key[len(key)-56:]} {
				if _, err := pemtext.Repair(truncated); err == nil || !strings.Contains(err.Error(), "truncated") {
					t.Errorf("got %v for %q", err, truncated)
				}
			}
		})
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// newBlocks returns one block of each kind that Go can make, all with new keys.
func newBlocks(rsaKey *rsa.PrivateKey) []*pem.Block {
	ec := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	_, ed, _ := ed25519.GenerateKey(rand.Reader)
	pkcs1 := x509.MarshalPKCS1PrivateKey(rsaKey)
	return []*pem.Block{
		{Type: "RSA PRIVATE KEY", Bytes: pkcs1},
		{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(ed))},
		{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(ec))},
		{Type: "EC PRIVATE KEY", Bytes: must(x509.MarshalECPrivateKey(ec))},
		{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, ed.Public(), ed))},
		must(ssh.MarshalPrivateKey(ed, "a comment")),
		must(x509.EncryptPEMBlock(rand.Reader, "RSA PRIVATE KEY", pkcs1, []byte("x"), x509.PEMCipherAES128)), //nolint:staticcheck // such keys exist
	}
}

func sample() string {
	return string(pem.EncodeToMemory(newBlocks(must(rsa.GenerateKey(rand.Reader, 1024)))[0]))
}

// decode returns the blocks as Go reads them, so that line lengths do not matter.
func decode(text string) (canonical string) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		canonical += string(pem.EncodeToMemory(block))
	}
	return canonical
}

func TestRandomDamageIsUndone(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	var rsaKeys []*rsa.PrivateKey
	for range 8 {
		rsaKeys = append(rsaKeys, must(rsa.GenerateKey(rand.Reader, 1024)))
	}
	rapid.Check(t, func(t *rapid.T) {
		blocks := newBlocks(rsaKeys[rapid.IntRange(0, len(rsaKeys)-1).Draw(t, "RSA key")])
		original := ""
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(blocks)-1), 1, 3).Draw(t, "blocks") {
			original += string(pem.EncodeToMemory(blocks[i]))
		}
		damaged := original
		for _, d := range rapid.SliceOfN(rapid.SampledFrom(keys.Damages), 0, 4).Draw(t, "damage") {
			damaged = d.Do(damaged)
		}
		repaired, err := pemtext.Repair(damaged)
		// An OpenSSH key whose lines cannot be seen any more gets those of ssh-keygen, not Go's.
		if err != nil || decode(repaired) != original || repaired != original && !strings.Contains(original, "OPENSSH") || damaged == original && repaired != original {
			t.Fatalf("%q became %q, %v", damaged, repaired, err)
		}
		if warning := pemtext.Warning(damaged); warning == "" && decode(damaged) != original || warning != "" && damaged == original {
			t.Fatalf("the warning for %q is %q", damaged, warning)
		}
	})
}

func TestTextAroundBlocks(t *testing.T) {
	key := sample()
	commented := "Bag Attributes\n    friendlyName: a\n" + key + "\n# next\n" + key + "\n"
	var utf16 strings.Builder
	for _, r := range key {
		utf16.WriteString(string(r) + "\x00")
	}
	for text, want := range map[string]string{
		commented:                   commented,
		damage("spaces")(commented): key + key,
		string(must(json.Marshal(map[string]string{"type": "service_account", "private_key": key}))): key,
		string(must(json.Marshal(strings.Split(key, "\n")))):                                         key,
		strings.ReplaceAll(key, "\n", " \\\n"):                                                       key,
		"export KEY=" + damage("json")(key):                                                          key,
		"\uFFFD\uFFFD" + utf16.String():                                                              key,
	} {
		if got, err := pemtext.Repair(text); got != want {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}

func TestErrorsSayWhatItIsAndQuoteNothing(t *testing.T) {
	key := sample()
	lines := strings.SplitAfter(key, "\n")
	public, _, _ := ed25519.GenerateKey(rand.Reader)
	publicPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(public))}))
	for text, says := range map[string]string{
		"":                  "is empty",
		"hunter2 hunter2":   "is plain text",
		publicPEM:           "is a public key",
		publicPEM[1:] + " ": "is a public key",
		string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(public)))):              "is a public key",
		"---- BEGIN SSH2 PUBLIC KEY ----\nAAAAhunter2\n---- END SSH2 PUBLIC KEY ----": "is a public key",
		"PuTTY-User-Key-File-3: hunter2":                                              "PuTTY",
		"-----BEGIN PGP MESSAGE-----\n\nhunter2\n-----END PGP MESSAGE-----\n":         "OpenPGP",
		"-----BEGIN HUNTER2-----\nAAAA\n-----END HUNTER2-----\n":                      "the block does not parse",
		base64.StdEncoding.EncodeToString([]byte(key)):                                "base64decode()",
		key[:300]:                             "the RSA PRIVATE KEY is truncated: its END line is missing",
		key[300:]:                             "is truncated: its BEGIN line is missing",
		key + key[:300]:                       "(2 of 2) is truncated",
		key + key[:20]:                        "truncated",
		key[:300] + "\n" + key:                "(1 of 2) is truncated",
		strings.Replace(key, lines[3], "", 1): "truncated or altered",
		strings.Replace(key, lines[3], lines[4], 1):                                                            "truncated or altered",
		strings.Repeat(key, pemtext.MaxSize/len(key)+1):                                                        "the limit is",
		string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: bytes.Repeat([]byte{1}, 1<<15)})): "the limit for a private key",
	} {
		_, err := pemtext.Repair(text)
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(strings.ToLower(err.Error()), "hunter2") || strings.Contains(err.Error(), lines[2][:8]) {
			t.Errorf("%.60q: got %v, want %q", text, err, says)
		}
	}
}

func TestWarnsWhereAConsumerWouldBreak(t *testing.T) {
	key := sample()
	_, ed, _ := ed25519.GenerateKey(rand.Reader)
	openSSH := string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(ed, ""))))
	for text, says := range map[string]string{
		damage("spaces")(key):      "its line breaks became spaces.",
		damage("escaped")(key):     `its line breaks are written as \n.`,
		damage("joined")(key):      "its line breaks were removed",
		damage("indented")(key):    "it is indented.",
		damage("json")(key):        `it is in quotes, and its line breaks are written as \n.`,
		damage("notepad")(key):     "it begins with a byte order mark, and it has Windows line endings.",
		damage("doubled")(key):     "it has blank lines.",
		damage("crlf")(openSSH):    "it has Windows line endings.",
		damage("trimmed")(openSSH): "its final line break is missing.",
		key[:300]:                  "cannot be restored: the RSA PRIVATE KEY is truncated",

		damage("crlf")(key):                   "",
		damage("trimmed")(key):                "",
		`{"key":` + damage("json")(key) + "}": "",
		"key: |\n" + damage("indented")(key):  "",
		"-----BEGIN PGP MESSAGE-----\n\nx\n":  "",
		"a password with BEGIN in it":         "",
		"-- BEGIN MIGRATION --\nselect 1;\n":  "",
	} {
		if got := pemtext.Warning(text); !strings.Contains(got, says) || (got == "") != (says == "") {
			t.Errorf("%.60q: got %q, want %q", text, got, says)
		}
	}
}

func FuzzRepair(f *testing.F) {
	for _, block := range newBlocks(must(rsa.GenerateKey(rand.Reader, 1024))) {
		text := string(pem.EncodeToMemory(block))
		f.Add(text)
		f.Add(text[:len(text)/2] + text)
		for _, d := range keys.Damages {
			f.Add(d.Do(text))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		pemtext.Warning(text)
		repaired, err := pemtext.Repair(text)
		if err != nil {
			return
		}
		if again, err := pemtext.Repair(repaired); again != repaired || decode(repaired) == "" || pemtext.Warning(repaired) != "" {
			t.Errorf("%q became %q, and then %q, %v", text, repaired, again, err)
		}
	})
}
