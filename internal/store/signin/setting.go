package signin

import (
	"fmt"
	"os"
)

// Setting is a value and where it came from. The zero setting is unset.
type Setting struct{ Value, From string }

// Argument returns the setting that an argument of the provider gives.
func Argument(name, value string) Setting {
	if value == "" {
		return Setting{}
	}
	return Setting{value, "the argument " + name}
}

// Variable returns the first of these environment variables that is set.
func Variable(names ...string) Setting {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			return Setting{value, name}
		}
	}
	return Setting{}
}

// IsSet reports whether the setting has a value.
func (s Setting) IsSet() bool { return s.Value != "" }

// Shown returns the value and its source, for a message. Do not use it for a secret.
func (s Setting) Shown() string { return fmt.Sprintf("%s (%s)", s.Value, s.From) }

// OrFile returns the setting, or the content of the file at path if that is set. If both are set, they must agree.
func (s Setting) OrFile(path Setting) (Setting, error) {
	if !path.IsSet() {
		return s, nil
	}
	text, err := ReadSaved(path.Value)
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w", path.From, err)
	case s.IsSet() && s.Value != text:
		return s, fmt.Errorf("%s differs from the file that %s names: remove one of them", s.From, path.From)
	}
	return Setting{text, path.From}, nil
}
