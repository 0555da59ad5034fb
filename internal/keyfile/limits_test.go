package keyfile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
)

// filled repeats an item up to a file's largest size, with a number in place of each N.
func filled(start, item, end string) string {
	var file strings.Builder
	file.WriteString(start)
	before, after, numbered := strings.Cut(item, "N")
	if !numbered {
		file.WriteString(strings.Repeat(item, (keyfile.MaxSize-100)/len(item)))
	}
	for i := 0; file.Len() < keyfile.MaxSize-200; i++ {
		fmt.Fprintf(&file, "%s%x%s", before, i, after)
	}
	return file.String() + end
}

func TestHugeFilesAreRefusedInLittleMemory(t *testing.T) {
	const tooMany = "more than 200000 entries"
	for _, c := range []struct {
		format                 keyfile.Format
		start, item, end, want string
	}{
		{keyfile.YAML, "", "- Z\n", "", "line 1: this is a list"},
		{keyfile.YAML, "a: it's\nb:\n", "-\n", "", "line 3: this is a list"},
		{keyfile.YAML, "", "- Z\u2028", "", "line 1: this is a list"},
		{keyfile.YAML, "[", "Z,", "]", "line 1: this is a list"},
		{keyfile.YAML, "a: |\n  \"\nb: [", "[],", "]", "line 3: this is a list"},
		{keyfile.YAML, "{", "Z,", "}", tooMany},
		{keyfile.YAML, "a: {", "N: {},", "}", tooMany},
		{keyfile.YAML, "", "N:\n", "", tooMany},
		{keyfile.YAML, "", "?\n", "", tooMany},
		{keyfile.YAML, "", "---\n", "", tooMany},
		{keyfile.YAML, "a:\n  b: Z\n", " #\n#\n\n", "", "more than 200000 comments"},
		{keyfile.YAML, "", "{a: ", "", "nested more than 32"},
		{keyfile.YAML, "%TAG ! ", "Z", "\n---\na: !b Z", "line 1: %TAG is not supported"},
		{keyfile.JSON, "[", "1,", "1]", "not one object"},
		{keyfile.JSON, `{"a":[`, "{},", "1]}", `"a" is a list`},
		{keyfile.JSON, "{", `"N":1,`, `"z":1}`, tooMany},
		{keyfile.JSON, "{", `"N":{"a":{"b":1}},`, `"z":1}`, tooMany},
		{keyfile.JSON, "", "{}\n", "", "text follows"},
		{keyfile.Dotenv, "", "N=\n", "", tooMany},
	} {
		file := filled(c.start, c.item, c.end)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		refused(t, c.format, file, c.want)
		runtime.ReadMemStats(&after)
		// This is all that was allocated, garbage included, so the peak is lower.
		if times := int(after.TotalAlloc-before.TotalAlloc) / len(file); times >= 20 {
			t.Errorf("%s %.30q: allocated %d times the file's size", c.format, file, times)
		}
	}
}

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
