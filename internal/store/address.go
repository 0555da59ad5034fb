package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Kind is a kind of store, named by its addresses' scheme.
type Kind string

// Address locates a secret.
type Address struct {
	Kind Kind `json:"kind"`
	// Scope says which store of that kind: a region, a vault or a mount. An empty region is the default one.
	Scope string `json:"scope"`
	Name  string `json:"name"`
}

// ParsedAddress is an address, with any account, ID, profile and version that its text also gave.
type ParsedAddress struct {
	Address

	Account string // from an ARN
	// ID, if set, identifies one specific secret. Another secret of the same name does not match.
	ID      string
	Profile string
	Version string
}

// Grammar is how the addresses of one kind of store are written: KIND:PATH?OPTION=VALUE, or in the service's own form.
type Grammar struct {
	Kind Kind
	// Options are the options that an address may have, besides version.
	Options []string
	// Parse reads the path and those options. It may return an empty name.
	Parse func(path string, options map[string]string) (ParsedAddress, error)
	// Format is the inverse of Parse.
	Format func(Address) (path string, options url.Values)
	// Native, if set, reads the service's own form, such as an ARN. It returns nil for any other text, with an error if
	// that only resembles the form. An address without a name is a whole store.
	Native func(text string) (*ParsedAddress, error)
	// Prefix turns the name in a location into the text that begins each of its secrets' names.
	Prefix func(name string) (string, error)
	// Example and LocationExample are shown in messages and help.
	Example, LocationExample string
}

var grammars []Grammar

// Register makes a kind of address known. It must be called during initialisation.
func Register(grammar Grammar) { grammars = append(grammars, grammar) }

func grammarOf(kind Kind) (Grammar, bool) {
	i := slices.IndexFunc(grammars, func(g Grammar) bool { return g.Kind == kind })
	if i < 0 {
		return Grammar{}, false
	}
	return grammars[i], true
}

// String returns the address as ParseAddress reads it.
func (a Address) String() string {
	path, options := a.Name, url.Values{}
	if grammar, known := grammarOf(a.Kind); known {
		path, options = grammar.Format(a)
	}
	text, separator := string(a.Kind)+":"+path, "?"
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if value := options.Get(key); value != "" {
			text, separator = text+separator+key+"="+escapeOption(value), "&"
		}
	}
	return text
}

// escapeOption escapes only what an option's value cannot hold, so that a path stays legible.
var escapeOption = strings.NewReplacer("%", "%25", "&", "%26", "+", "%2B", ";", "%3B").Replace

// ParseAddress reads an address such as "ssm:/app/db?region=eu-west-1", or a service's own form of one.
func ParseAddress(text string) (ParsedAddress, error) {
	parsed, err := parseNative(text)
	if parsed.Kind == "" && err == nil {
		parsed, err = parseScheme(text)
	}
	if err == nil && parsed.Name == "" {
		err = errors.New("it names no secret")
	}
	if err = cmp.Or(err, parsed.checkControls()); err != nil {
		return ParsedAddress{}, fmt.Errorf("%q is not an address: %w\nWrite it like %s, or give a full ARN or a secret's URL", text, err, examples(func(g Grammar) string { return g.Example }))
	}
	return parsed, nil
}

func examples(of func(Grammar) string) string {
	var all []string
	for _, grammar := range grammars {
		all = append(all, of(grammar))
	}
	return strings.Join(all[:len(all)-1], ", ") + " or " + all[len(all)-1]
}

// parseNative returns an empty address if the text is in no service's own form.
func parseNative(text string) (_ ParsedAddress, malformed error) {
	for _, grammar := range grammars {
		if grammar.Native == nil {
			continue
		}
		parsed, err := grammar.Native(text)
		if parsed != nil {
			return *parsed, nil
		}
		malformed = cmp.Or(malformed, err)
	}
	return ParsedAddress{}, malformed
}

// checkControls refuses control characters, such as a stray carriage return or a terminal escape, so that they never
// reach a message.
func (r ParsedAddress) checkControls() error {
	if strings.ContainsFunc(r.Scope+r.Name+r.Profile+r.Version, unicode.IsControl) {
		return errors.New("it has a control character")
	}
	return nil
}

func parseScheme(text string) (ParsedAddress, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	grammar, known := grammarOf(Kind(scheme))
	if !known {
		return ParsedAddress{}, errors.New("it names no store")
	}
	path, query, _ := strings.Cut(rest, "?")
	given, err := url.ParseQuery(query)
	if err != nil {
		return ParsedAddress{}, err
	}
	allowed, options := slices.Concat(grammar.Options, []string{"version"}), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(allowed, key) {
			return ParsedAddress{}, fmt.Errorf("option %q is not one of %q", key, allowed)
		}
		if options[key] = given.Get(key); len(given[key]) != 1 || options[key] == "" {
			return ParsedAddress{}, fmt.Errorf("option %q needs one value", key)
		}
	}
	parsed, err := grammar.Parse(path, options)
	parsed.Kind, parsed.Version = grammar.Kind, options["version"]
	return parsed, err
}
