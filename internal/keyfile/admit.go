package keyfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// entry is a value under the name that a format gives its key.
type entry struct {
	name  string
	value store.Value
}

// obstacle is something that a format cannot hold.
type obstacle struct {
	what, hint string
	found      func(name, text string) bool
}

var (
	hasNUL = obstacle{"a NUL byte", "store such a value in base64", func(_, text string) bool {
		return strings.Contains(text, "\x00")
	}}
	notUTF8 = obstacle{"not UTF-8 text", "store such a value in base64", func(name, text string) bool {
		return !utf8.ValidString(name) || !utf8.ValidString(text)
	}}
)

// admit returns the values under their names in the target, sorted by key. Its error lists every key that the target
// cannot hold.
func admit(target string, values map[string]store.Value, nameOf func(key string) string, obstacles ...obstacle) ([]entry, error) {
	var problems, hints []string
	refuse := func(keys []string, what, hint string) {
		if len(keys) == 0 {
			return
		}
		quoted := make([]string, len(keys))
		for i, key := range keys {
			quoted[i] = strconv.Quote(key)
		}
		problems = append(problems, fmt.Sprintf("%s (%s)", strings.Join(quoted, ", "), what))
		if !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}

	keys := slices.Sorted(maps.Keys(values))
	entries := make([]entry, len(keys))
	sharing := make(map[string][]string, len(keys))
	var blank []string
	for i, key := range keys {
		name := nameOf(key)
		entries[i] = entry{name, values[key]}
		sharing[name] = append(sharing[name], key)
		if key == "" || !values[key].Present() {
			blank = append(blank, key)
		}
	}
	refuse(blank, "no name or no value", "leave such a key out")
	for i, e := range entries {
		if same := sharing[e.name]; len(same) > 1 && same[0] == keys[i] {
			refuse(same, "each would be "+e.name, "rename all but one of the keys that share a name")
		}
	}
	for _, o := range obstacles {
		var blocked []string
		for i, e := range entries {
			if o.found(e.name, e.value.Reveal()) {
				blocked = append(blocked, keys[i])
			}
		}
		refuse(blocked, o.what, o.hint)
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("%s cannot hold %s\n%s", target, strings.Join(problems, "; "), strings.Join(hints, "; "))
	}
	return entries, nil
}
