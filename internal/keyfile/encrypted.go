package keyfile

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// cipher is how to recognize what one tool has encrypted, and what to do about it.
type cipher struct {
	tool    string
	name    string // a pattern for the key's name, if the value alone does not tell
	pattern string // for the start of the file or value
	advice  string // FORMAT stands for the file's format
}

const (
	base64Char = `[A-Za-z0-9+/=]`
	pipe       = " | holdfast import LOCATION - --format "
	eachValue  = "replace each such value with its plain text"

	ansibleHeader = `\$ANSIBLE_VAULT;\d\.\d;AES`
	ageHeader     = `-----BEGIN AGE ENCRYPTED FILE-----`
	gpgHeader     = `-----BEGIN PGP MESSAGE-----`
	opensslHeader = `U2FsdGVkX1` + base64Char + `{22}`
)

func piped(command string) string { return "decrypt it first: " + command + pipe + "FORMAT" }

var fileCiphers = []cipher{
	{"Ansible Vault", "", ansibleHeader, piped("ansible-vault view FILE")},
	{"age", "", `age-encryption\.org/v1\n|` + ageHeader, piped("age --decrypt --identity KEY FILE")},
	// A binary message begins with a tag that is not UTF-8, a length and a version.
	{"GPG", "", gpgHeader + `|\x{FFFD}(?s:.{1,2})[\x03-\x06]`, piped("gpg --decrypt FILE")},
	{"git-crypt", "", `\x00GITCRYPT\x00`, "decrypt it first: git-crypt unlock"},
	{"openssl enc or transcrypt", "", `Salted__(?s:.{0,16})[\x{FFFD}\x00-\x08]`, piped("openssl enc -d -CIPHER OPTIONS -in FILE")},
	{"openssl enc or transcrypt", "", opensslHeader, "in a transcrypt repository, run transcrypt; otherwise " + piped("openssl enc -d -a -CIPHER OPTIONS -in FILE")},
}

// valueCiphers has sops first, because its metadata holds the ciphertext of age, GPG and Vault.
var valueCiphers = []cipher{
	{"sops", "", `ENC\[AES256_GCM,data:`, piped("sops --decrypt --input-type FORMAT --output-type FORMAT FILE")},
	{"dotenvx", "", `encrypted:` + base64Char + `{64}`, piped("dotenvx decrypt --stdout -f FILE")},
	{"dotenv-vault", `DOTENV_VAULT_\w+`, base64Char + `{38}`, piped("npx dotenv-vault decrypt DOTENV_KEY")},
	{"ejson", "", `EJ\[1:` + base64Char + `{44}:`, piped("ejson decrypt FILE")},
	{"hiera-eyaml", "", `ENC\[(?:PKCS7|GPG|KMS|GKMS),`, piped("eyaml decrypt --file FILE")},
	{"Pulumi", `secure`, `v1:` + base64Char + `{16}:|AAABA` + base64Char + `{32}`, "decrypt it first: pulumi config --show-secrets --json | jq 'map_values(.value)'" + pipe + "json"},
	{"Sealed Secrets", `kind`, `SealedSecret\b`, "read it from the cluster: kubectl get secret NAME -o json | jq '.data | map_values(@base64d)'" + pipe + "json"},
	{"Ansible Vault", "", ansibleHeader, eachValue + ", from: ansible localhost -m debug -a var=NAME -e @FILE"},
	{"Jasypt", "", `ENC\(` + base64Char + `{22,}\)`, eachValue + ", from Jasypt's decrypt.sh"},
	{"Spring Cloud Config", "", `\{cipher\}(?:\{\w+:[^}]*\})*` + base64Char + `{32}`, eachValue + ", from the config server's /decrypt endpoint"},
	{"Vault transit", "", `vault:v\d+:` + base64Char + `{38}`, eachValue + ", from: vault write -field=plaintext transit/decrypt/KEY ciphertext=VALUE | base64 -d"},
	{"age", "", ageHeader, eachValue + ", from: age --decrypt --identity KEY"},
	{"GPG", "", gpgHeader, eachValue + ", from: gpg --decrypt"},
	{"openssl enc", "", opensslHeader, eachValue + ", from: openssl enc -d -a -CIPHER OPTIONS"},
}

// matcher is a cipher with its patterns compiled.
type matcher struct {
	cipher
	key, start, inText *regexp.Regexp
}

// compile waits for the first use, so that other commands start no slower.
func compile(ciphers []cipher) func() []matcher {
	return sync.OnceValue(func() (matchers []matcher) {
		for _, c := range ciphers {
			key, inText := "", "(?:"+c.pattern+")"
			if c.name != "" {
				key, inText = `(?:^|/)`+c.name+`$`, c.name+`["']?\s*[:=]\s*["']?`+inText
			}
			matchers = append(matchers, matcher{c, regexp.MustCompile(key), regexp.MustCompile(`^(?:` + c.pattern + `)`), regexp.MustCompile(inText)})
		}
		return matchers
	})
}

var fileMatchers, valueMatchers = compile(fileCiphers), compile(valueCiphers)

func (c cipher) hint(f Format) string { return strings.ReplaceAll(c.advice, "FORMAT", string(f)) }

// EncryptedValueError refuses a file in which another tool has encrypted values.
type EncryptedValueError struct {
	line int
	tool string
	// Advice says how to decrypt the values.
	Advice string
}

func (e *EncryptedValueError) Error() string {
	return fmt.Sprintf("line %d: the file has values that are encrypted with %s", e.line, e.tool)
}

// checkEncryptedFile refuses a file that is encrypted as a whole.
func checkEncryptedFile(f Format, text string) error {
	text = strings.TrimLeft(text, " \t\n")
	for _, m := range fileMatchers() {
		if m.start.MatchString(text) {
			return fmt.Errorf("the file is encrypted with %s\n%s", m.tool, m.hint(f))
		}
	}
	return nil
}

// checkEncryptedValues refuses a file that was read, if one of its values is ciphertext.
func checkEncryptedValues(f Format, read *collector) error {
	for _, m := range valueMatchers() {
		first := 0
		for key, value := range read.values {
			if m.start.MatchString(strings.TrimSpace(value.Reveal())) && m.key.MatchString(key) && (first == 0 || read.lines[key] < first) {
				first = read.lines[key]
			}
		}
		if first > 0 {
			return &EncryptedValueError{first, m.tool, m.hint(f)}
		}
	}
	return nil
}

// checkEncryptedText looks for ciphertext in a file that could not be read. The lists, nulls and tags that
// such tools add would otherwise hide the real cause.
func checkEncryptedText(f Format, text string) error {
	const mostMatches = 100 // enough to get past any that are in comments
	for _, m := range valueMatchers() {
		for _, match := range m.inText.FindAllStringIndex(text, mostMatches) {
			before := text[:match[0]]
			if onLine := before[strings.LastIndexByte(before, '\n')+1:]; !strings.HasPrefix(strings.TrimLeft(onLine, blanks), "#") {
				return &EncryptedValueError{strings.Count(before, "\n") + 1, m.tool, m.hint(f)}
			}
		}
	}
	return nil
}
