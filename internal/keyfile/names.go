package keyfile

import (
	"regexp"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

var (
	notInVariable   = regexp.MustCompile(`[^A-Za-z0-9_]`)
	notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// Variable is the environment variable for a key.
func Variable(key string) string { return strings.ToUpper(underscore(key, notInVariable)) }

// identifier is the Terraform variable for a key.
func identifier(key string) string { return underscore(key, notInIdentifier) }

// underscore replaces forbidden characters with "_", and adds a leading "_" if the first character cannot begin a name.
func underscore(key string, forbidden *regexp.Regexp) string {
	name := forbidden.ReplaceAllLiteralString(key, "_")
	if strings.IndexAny(name, "0123456789-") == 0 {
		return "_" + name
	}
	return name
}

// Variables returns the values by environment variable. Its error names every key that shares a variable
// with another, or whose value no variable can hold.
func Variables(values map[string]store.Value) (map[string]store.Value, error) {
	entries, err := admit("the environment", values, Variable, hasNUL)
	if err != nil {
		return nil, err
	}
	variables := make(map[string]store.Value, len(entries))
	for _, e := range entries {
		variables[e.name] = e.value
	}
	return variables, nil
}
