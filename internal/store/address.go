package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Kind is a kind of store, named by its addresses' scheme.
type Kind string

// The kinds of store.
const (
	SSM            Kind = "ssm"
	KeyVault       Kind = "keyvault"
	SecretsManager Kind = "secretsmanager"
	VaultKV        Kind = "vault"
)

// Kinds lists them.
var Kinds = []Kind{SSM, KeyVault, SecretsManager, VaultKV}

// Address locates a secret.
type Address struct {
	Kind  Kind   `json:"kind"`
	Scope string `json:"scope"` // the region, the vault, or a Mount; an empty region is the default one
	Name  string `json:"name"`
}

// String returns the address as ParseReference reads it.
func (a Address) String() string {
	switch {
	case a.Kind == KeyVault:
		vault, domain, _ := strings.Cut(a.Scope, ".")
		if vault == "" || domain != "vault.azure.net" {
			vault = a.Scope
		}
		return fmt.Sprintf("%s:%s/%s", a.Kind, vault, a.Name)
	case a.Kind == VaultKV:
		return MountOf(a.Scope).address(a.Name)
	case a.Scope != "":
		return fmt.Sprintf("%s:%s?region=%s", a.Kind, a.Name, escapeOption(a.Scope))
	}
	return fmt.Sprintf("%s:%s", a.Kind, a.Name)
}

// escapeOption escapes only what an option's value cannot hold, so that a path stays legible.
var escapeOption = strings.NewReplacer("%", "%25", "&", "%26", "+", "%2B", ";", "%3B").Replace

// Reference is an address, with what else the text that gave it said.
type Reference struct {
	Address

	Account string // from an ARN
	// ID is that of the one secret that is meant, where another of the same name would not do.
	ID      string
	Profile string
	Version string
}

var (
	parameterARN = regexp.MustCompile(`^arn:[a-z-]+:ssm:([a-z0-9-]+):(\d{12})?:parameter/([^:?]+)$`)
	secretARN    = regexp.MustCompile(`^arn:[a-z-]+:secretsmanager:([a-z0-9-]+):(\d{12}):secret:([^:?]+)-[a-zA-Z0-9]{6}$`)
	secretURL    = regexp.MustCompile(`^(?i:https)://([^/?#@]+?)(?::443)?/secrets/([^/?#]+)(?:/([^/?#]*))?/?$`)
	secretID     = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.KeyVault/vaults/([^/?]+)/secrets/([^/?]+)(?:/versions/([^/?]+))?$`)
)

// ParseReference reads "ssm:/app/db?region=eu-west-1", "keyvault:my-vault/db", "secretsmanager:app/db" or
// "vault:secret/app/db", a full ARN, or a Key Vault secret's URL or resource ID.
func ParseReference(text string) (Reference, error) {
	reference, err := parseAnyForm(text)
	if err == nil && reference.Name == "" {
		err = errors.New("it names no secret")
	}
	if err = cmp.Or(err, reference.checkControls()); err != nil {
		return Reference{}, fmt.Errorf("%q is not an address: %w\nWrite it like ssm:/app/db, keyvault:my-vault/db, secretsmanager:app/db or vault:secret/app/db, or give a full ARN or a secret's URL", text, err)
	}
	return reference, nil
}

func parseAnyForm(text string) (Reference, error) {
	if match := parameterARN.FindStringSubmatch(text); match != nil {
		name := match[3]
		if strings.Contains(name, "/") {
			name = "/" + name
		}
		return Reference{Address: Address{SSM, match[1], name}, Account: match[2]}, nil
	}
	if match := secretARN.FindStringSubmatch(text); match != nil {
		return Reference{Address: Address{SecretsManager, match[1], match[3]}, Account: match[2], ID: text}, nil
	}
	for _, pattern := range []*regexp.Regexp{secretURL, secretID} {
		if match := pattern.FindStringSubmatch(text); match != nil {
			return Reference{Address: Address{KeyVault, match[1], match[2]}, Version: match[3]}, nil
		}
	}
	if strings.HasPrefix(text, "arn:") {
		return Reference{}, errors.New("an ARN must be the complete one of a parameter or a secret, with nothing after it")
	}
	return parseScheme(text)
}

// checkControls keeps a stray carriage return, or a terminal's escape, out of names and so out of messages.
func (r Reference) checkControls() error {
	if strings.ContainsFunc(r.Scope+r.Name+r.Profile+r.Version, unicode.IsControl) {
		return errors.New("it has a control character")
	}
	return nil
}

func parseScheme(text string) (Reference, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	path, query, _ := strings.Cut(rest, "?")
	reference := Reference{Address: Address{Kind: Kind(scheme), Name: path}}
	options := map[string]*string{"version": &reference.Version}
	var mount Mount
	switch reference.Kind {
	case VaultKV:
		options["namespace"], options["mount"] = &mount.Namespace, &mount.Path
	case SSM, SecretsManager:
		options["region"], options["profile"] = &reference.Scope, &reference.Profile
	case KeyVault:
		if reference.Scope, reference.Name, _ = strings.Cut(path, "/"); reference.Scope == "" {
			return reference, errors.New("it names no vault")
		}
	default:
		return reference, errors.New("it names no store")
	}
	given, err := url.ParseQuery(query)
	if err != nil {
		return reference, err
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		values := given[key]
		option, known := options[key]
		if !known {
			return reference, fmt.Errorf("option %q is not one of %q", key, slices.Sorted(maps.Keys(options)))
		}
		if len(values) != 1 || values[0] == "" {
			return reference, fmt.Errorf("option %q needs one value", key)
		}
		*option = values[0]
	}
	if reference.Kind == VaultKV {
		if mount.Path == "" {
			mount.Path, reference.Name, _ = strings.Cut(path, "/")
		}
		reference.Scope = mount.Scope()
		return reference, mount.Check()
	}
	return reference, nil
}
