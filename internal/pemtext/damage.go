package pemtext

import (
	"errors"
	"regexp"
	"strings"
)

// symptoms name the kinds of damage, by what each leaves in the text.
var symptoms = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`^[\x{FEFF}\x{FFFD}]`), "it begins with a byte order mark"},
	{regexp.MustCompile(`\x00`), "it was saved as UTF-16"},
	{regexp.MustCompile(`^[\s\x{FEFF}]*\\*["'` + "`" + `\p{Pi}]`), "it is in quotes"},
	{regexp.MustCompile(`\\(n|u000[aA])`), `its line breaks are written as \n`},
	{regexp.MustCompile(`[\w+/=-][\pZ\t]+[\w+/]{20}`), "its line breaks became spaces"},
	{regexp.MustCompile(`[\w+/]{77}`), "its line breaks were removed"},
	{regexp.MustCompile(`(?m)^[\pZ\t]+\S`), "it is indented"},
	{regexp.MustCompile(`\r`), "it has Windows line endings"},
	{regexp.MustCompile(`(?m)^\r?\n-----BEGIN|[\w+/]{60}\r?\n\r?\n`), "it has blank lines"},
	{regexp.MustCompile(`-----\z`), "its final line break is missing"},
}

// Warning returns what to tell whoever reads or writes a value that is a PEM so damaged that programs
// refuse it, or "". A document that has a key inside, such as JSON or YAML, is not a PEM.
func Warning(value string) string {
	if !strings.Contains(value, "BEGIN") && !strings.Contains(value, "B\x00E\x00G\x00") {
		return ""
	}
	text := strings.TrimLeftFunc(unescape(value), isFiller)
	if start := marker.FindStringIndex(text); start == nil || start[0] > 0 || strings.HasPrefix(text, "-----BEGIN PGP") {
		return ""
	}
	repaired, err := Repair(value)
	switch {
	case errors.Is(err, errPublicKey):
		return ""
	case err != nil:
		return "Programs will refuse it, and it cannot be restored: " + err.Error() + "."
	case repaired == value || harmless(value):
		return ""
	}
	var found []string
	for _, symptom := range symptoms {
		if symptom.pattern.MatchString(value) {
			found = append(found, symptom.name)
		}
	}
	if found == nil {
		found = []string{"it has stray characters"}
	}
	return "Programs will refuse it: " + strings.Join(found, ", and ") + ". To restore it, pass it through provider::holdfast::repair_pem(), or read it with `holdfast get --repair-pem`. Holdfast never repairs a value by itself."
}

// harmless reports whether only the line endings and the outer line breaks are off. OpenSSH refuses
// its own format even then, and everything else accepts it.
func harmless(value string) bool {
	_, intact := decodeIntact(strings.Trim(strings.ReplaceAll(value, "\r\n", "\n"), "\n") + "\n")
	return intact && !strings.Contains(value, openSSHKey)
}
