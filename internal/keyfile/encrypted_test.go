package keyfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
)

const sopsValue = "ENC[AES256_GCM,data:ZZ==,iv:ZZ==,tag:ZZ==,type:str]"

func ciphertext(size int) string { return strings.Repeat("Z", size) }

func TestEncryptedValues(t *testing.T) {
	for _, c := range []struct{ tool, key, value string }{
		{"sops", "A", sopsValue},
		{"dotenvx", "A", "encrypted:B" + ciphertext(131)},
		{"dotenv-vault", "DOTENV_VAULT_CI", ciphertext(60)},
		{"ejson", "A", "EJ[1:" + ciphertext(43) + "=:" + ciphertext(32) + ":" + ciphertext(24) + "]"},
		{"hiera-eyaml", "A", "ENC[PKCS7,ZZZZ\n  ZZZZ]\n"},
		{"Ansible Vault", "A", "$ANSIBLE_VAULT;1.2;AES256;Z\n3030\n"},
		{"Jasypt", "A", "ENC(" + ciphertext(22) + "==)"},
		{"Spring Cloud Config", "A", "{cipher}" + ciphertext(64)},
		{"Spring Cloud Config", "A", "{cipher}{key:Z}" + ciphertext(64)},
		{"Vault transit", "A", "vault:v12:" + ciphertext(40)},
		{"age", "A", "-----BEGIN AGE ENCRYPTED FILE-----\nZ\n"},
		{"GPG", "A", "-----BEGIN PGP MESSAGE-----\n\nZ\n"},
		{"openssl enc", "A", "U2FsdGVkX1" + ciphertext(34)},
	} {
		want := texts{c.key: c.value, "PLAIN": "Z"}
		for _, f := range keyfile.Readable {
			file := string(encode(t, f, want))
			for _, saved := range savings(file) {
				refused(t, f, string(saved), "values that are encrypted with "+c.tool)
			}
			got, err := keyfile.DecodeWithCiphertext(f, strings.NewReader(file))
			if err != nil {
				t.Fatal(err)
			}
			same(t, reveal(got), want)
		}
	}
}

func TestEncryptionIsNamedAheadOfOtherErrors(t *testing.T) {
	for _, c := range []struct {
		format           keyfile.Format
		file, line, tool string
	}{
		{keyfile.JSON, "{\"sops\": {\"kms\": null, \"age\": [{\"enc\": \"-----BEGIN AGE ENCRYPTED FILE-----\"}],\n\"mac\": \"" + sopsValue + `"}}`, "2", "sops"},
		{keyfile.YAML, "#" + sopsValue + "\nsops:\n  kms: []\n  mac: " + sopsValue, "4", "sops"},
		{keyfile.YAML, "a: Z\nb: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3030\n", "3", "Ansible Vault"},
		{keyfile.YAML, "config:\n  app:a:\n    secure: v1:" + ciphertext(16) + ":" + ciphertext(28), "3", "Pulumi"},
		{keyfile.YAML, "config:\n  app:l: [1]\n  app:a:\n    secure: AAABA" + ciphertext(51), "4", "Pulumi"},
		{keyfile.YAML, "kind: SealedSecret\nspec:\n  encryptedData:\n    a: AgZ", "1", "Sealed Secrets"},
		{keyfile.JSON, `{"metadata": {"creationTimestamp": null}, "kind": "SealedSecret"}`, "1", "Sealed Secrets"},
		{keyfile.YAML, "a: {cipher}" + ciphertext(64), "1", "Spring Cloud Config"},
	} {
		refused(t, c.format, c.file, "line "+c.line+": the file has values that are encrypted with "+c.tool)
	}
	refused(t, keyfile.YAML, "# like "+sopsValue+"\na: [Z]", `"a" is a list`)
}

func TestEncryptedFiles(t *testing.T) {
	for file, tool := range map[string]string{
		"$ANSIBLE_VAULT;1.1;AES256\n3030\n":            "Ansible Vault",
		"age-encryption.org/v1\n-> X25519 Z\n\xff\x00": "age",
		"-----BEGIN AGE ENCRYPTED FILE-----\r\nZ\r\n":  "age",
		"\n-----BEGIN PGP MESSAGE-----\n\nZ\n":         "GPG",
		"\x8c\x0d\x04\x09\x03Z":                        "GPG",
		"\x85\x02\x0c\x03Z":                            "GPG",
		"\xc1\x5e\x03Z":                                "GPG",
		"\x00GITCRYPT\x00Z\xff":                        "git-crypt",
		"Salted__Z\xffZ":                               "openssl enc",
		"U2FsdGVkX1" + ciphertext(33) + "=\n":          "openssl enc", // which is also valid dotenv
	} {
		for _, f := range keyfile.Readable {
			refused(t, f, file, "the file is encrypted with "+tool)
			if _, err := keyfile.DecodeWithCiphertext(f, strings.NewReader(file)); err == nil || errors.As(err, new(*keyfile.EncryptedValueError)) {
				t.Errorf("%s %q: got %v, want a refusal of the whole file", f, file, err)
			}
		}
	}
}

func TestValuesThatOnlyResembleCiphertext(t *testing.T) {
	want := texts{
		"A": "ENCore", "B": "ENC[1]", "C": "ENC(pass)", "D": "encrypted:yes", "E": "vault:v1:path", "F": "{cipher}", "G": "EJ[1:2]",
		"SOPS_KEY": "AGE-SECRET-KEY-1Z", "SOPS_VERSION": "3.9.0", "DOTENV_VAULT_ID": "vlt_" + ciphertext(64),
		"PEM":  "-----BEGIN ENCRYPTED PRIVATE KEY-----\nZ\n-----END ENCRYPTED PRIVATE KEY-----\n",
		"PGP":  "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nZ\n",
		"NOTE": "sops writes " + sopsValue, "TYPE": "SealedSecret", "TOKEN": "AAABA" + ciphertext(51),
	}
	for _, f := range keyfile.Readable {
		same(t, decode(t, f, encode(t, f, want)), want)
	}
	same(t, decode(t, keyfile.Dotenv, []byte("# A="+sopsValue+"\nsops_key=1\nsecure=true")), texts{"sops_key": "1", "secure": "true"})
	same(t, decode(t, keyfile.Dotenv, []byte("Salted__hash=1")), texts{"Salted__hash": "1"})
}
