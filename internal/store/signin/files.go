package signin

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SavedText strips a byte order mark and surrounding space, which editors and shells add when they save a file.
func SavedText(saved string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), saved)
	return strings.TrimSpace(text)
}

// ReadSaved returns the one token, secret or ID in a file.
func ReadSaved(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text := SavedText(string(data))
	if text == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return text, nil
}

// Expand replaces variables and a leading ~ in a path, as hashicorp/aws does.
func Expand(path string) string {
	path = os.ExpandEnv(path)
	if home, err := os.UserHomeDir(); err == nil && (strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)) {
		return home + path[1:]
	}
	return path
}
