package store

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Location is the secrets whose names begin alike. Its Name is that beginning.
type Location Address

// ParseLocation reads "ssm:/app/prod", which is a subtree, "keyvault:my-vault/app-", which is the names
// with that prefix, or "keyvault:my-vault". In the other stores it is a subtree too.
func ParseLocation(text string) (Location, error) {
	location, profile, err := ParseLocationAndProfile(text)
	if profile != "" {
		return Location{}, fmt.Errorf("%q is not a location: it takes no profile\nChoose a provider alias that has it", text)
	}
	return location, err
}

var vaultURL = regexp.MustCompile(`^(?i:https)://([^/?#@]+?)(?::443)?/?$`)

// ParseLocationAndProfile is ParseLocation for a caller that chooses its own credentials.
func ParseLocationAndProfile(text string) (_ Location, profile string, _ error) {
	reference, err := parseScheme(text)
	if match := vaultURL.FindStringSubmatch(text); match != nil {
		reference, err = Reference{Address: Address{Kind: KeyVault, Scope: match[1]}}, nil
	}
	switch err = cmp.Or(err, reference.checkControls()); {
	case err != nil:
	case reference.Version != "":
		err = errors.New("it takes no version")
	case reference.Kind == SSM && !strings.HasPrefix(reference.Name, "/"):
		err = errors.New("its path must begin with a slash")
	case reference.Kind != KeyVault && reference.Name != "":
		reference.Name = strings.TrimSuffix(reference.Name, "/") + "/"
	}
	if err != nil {
		return Location{}, "", fmt.Errorf("%q is not a location: %w\nWrite it like ssm:/app/prod, keyvault:my-vault, keyvault:my-vault/app-, secretsmanager:app or vault:secret/app", text, err)
	}
	return Location(reference.Address), reference.Profile, nil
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
