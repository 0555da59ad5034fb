package keyfile

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// entriesIn counts the names and list items in a tree.
func entriesIn(node *yaml.Node) int {
	count := map[yaml.Kind]int{yaml.MappingNode: len(node.Content) / 2, yaml.SequenceNode: len(node.Content)}[node.Kind]
	for _, child := range node.Content {
		count += entriesIn(child)
	}
	return count
}

// The counter must not take entries for part of a string, however the library reads the text before them.
func TestYAMLCounterMissesNoEntries(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\n ", "\n  ", "\nb: ", "\n c: ", " ", "\t", "x", "k: ", ":", "- ", "? ", ",", "'", `"`, `\`, "''", `"q"`,
		"#", " #", "|\n", ">-\n ", "|2\n  ", "[", "]", "{", "}", "{k: v}", "&a ", "*a", "!t ",
	})
	rapid.Check(t, func(t *rapid.T) {
		start := "a: " + strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "")
		for _, indent := range []string{"\n", "\n ", "\n  "} {
			text := start + indent + "z: [" + strings.Repeat("1,", 99) + "1]"
			var tree yaml.Node
			if yaml.Unmarshal([]byte(text), &tree) != nil {
				continue
			}
			c := yamlCounter{text: text, indent: -1, nameAt: -1}
			for c.at < len(text) {
				c.step()
			}
			if want := entriesIn(&tree); want >= 100 && c.entries < 100 {
				t.Fatalf("counted %d of %d entries in %q", c.entries, want, text)
			}
		}
	})
}
