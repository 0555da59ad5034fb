//go:build !race

// The race detector changes how much is allocated.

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
