package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Location is all the secrets whose names share a prefix. Its Name is that prefix.
type Location Address

// ParseLocation reads "ssm:/app/prod", which is a subtree, "keyvault:my-vault/app-", which is the names
// with that prefix, or "keyvault:my-vault".
func ParseLocation(text string) (Location, error) {
	location, profile, err := ParseLocationAndProfile(text)
	if profile != "" {
		return Location{}, fmt.Errorf("%q is not a location: it takes no profile\nChoose a provider alias that has it", text)
	}
	return location, err
}

// ParseLocationAndProfile is ParseLocation for a caller that chooses its own credentials.
func ParseLocationAndProfile(text string) (_ Location, profile string, err error) {
	parsed, _ := parseNative(text)
	if parsed.Kind == "" || parsed.Name != "" {
		parsed, err = parseScheme(text)
	}
	switch err = cmp.Or(err, parsed.checkControls()); {
	case err != nil:
	case parsed.Version != "":
		err = errors.New("it takes no version")
	default:
		grammar, _ := grammarOf(parsed.Kind)
		parsed.Name, err = grammar.Prefix(parsed.Name)
	}
	if err != nil {
		return Location{}, "", fmt.Errorf("%q is not a location: %w\nWrite it like %s", text, err, examples(func(g Grammar) string { return g.LocationExample }))
	}
	return Location(parsed.Address), parsed.Profile, nil
}

// Subtree is the Grammar.Prefix of a store whose names are paths.
func Subtree(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	return strings.TrimSuffix(name, "/") + "/", nil
}

func (l Location) String() string { return Address(l).String() }

// Root reports whether the location is a whole store.
func (l Location) Root() bool { return l.Name == "" || l.Name == "/" }

// Address returns where the secret with this key is.
func (l Location) Address(key string) Address { return Address{l.Kind, l.Scope, l.Name + key} }

// Key is the inverse of Address, for a name that the store listed here.
func (l Location) Key(name string) string {
	if l.Name == "/" {
		return strings.TrimPrefix(name, "/")
	}
	return name[len(l.Name):]
}
