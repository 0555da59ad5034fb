package keyfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
)

func TestManyKeys(t *testing.T) {
	want := texts{}
	for i := range 100_000 {
		want[fmt.Sprint("K", i)] = `{"a": [1, 2], "b": "- c"}`
	}
	for _, f := range keyfile.Readable {
		same(t, decode(t, f, encode(t, f, want)), want)
	}
}

func TestPunctuationInYAMLStringsIsNoEntry(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, keyfile.MaxEntries+1) }
	for value, want := range map[string]string{
		"|\n" + many("  - a: [\n"):     many("- a: [\n"),
		"|1\n   a\n" + many(" #\n"):    "  a\n" + many("#\n"),
		`"\"` + many(", ") + `"`:       `"` + many(", "),
		"'it''s" + many(": {") + "'":   "it's" + many(": {"),
		"a" + many(",b:[#"):            "a" + many(",b:[#"),
		"a" + many("\n - b"):           "a" + many(" - b"),
		"&x !!str '" + many(",") + "'": many(","),
	} {
		got := decode(t, keyfile.YAML, []byte("k: "+value+"\nlast: 1"))
		if got["k"] != want || got["last"] != "1" {
			t.Errorf("%.30q was misread", value)
		}
	}
}
