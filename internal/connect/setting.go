package connect

import (
	"fmt"
	"os"
)

// setting is a value and where it came from. The zero setting is unset.
type setting struct{ value, from string }

func argument(name, value string) setting {
	if value == "" {
		return setting{}
	}
	return setting{value, "the argument " + name}
}

// variable returns the first of these that is set.
func variable(names ...string) setting {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			return setting{value, name}
		}
	}
	return setting{}
}

func (s setting) set() bool { return s.value != "" }

// shown is for a setting that is no secret.
func (s setting) shown() string { return fmt.Sprintf("%s (%s)", s.value, s.from) }

// orFile returns a value that may be given itself, in a file, or as both if they agree.
func (s setting) orFile(path setting) (setting, error) {
	if !path.set() {
		return s, nil
	}
	text, err := readSaved(path.value)
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w", path.from, err)
	case s.set() && s.value != text:
		return s, fmt.Errorf("%s differs from the file that %s names: remove one of them", s.from, path.from)
	}
	return setting{text, path.from}, nil
}
