package keyfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
)

func inUTF16(order binary.AppendByteOrder, text string) (file []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		file = order.AppendUint16(file, unit)
	}
	return file
}

// savings is a file as various editors and shells save it.
func savings(file string) [][]byte {
	crlf := strings.ReplaceAll(file, "\n", "\r\n")
	saved := [][]byte{[]byte(file), []byte(crlf), []byte("\ufeff" + crlf), []byte(strings.ReplaceAll(file, "\n", "\r"))}
	if strings.Contains(file, "\ufffd") { // which counts as damage in UTF-16
		return saved
	}
	return append(saved, inUTF16(binary.LittleEndian, crlf), inUTF16(binary.BigEndian, file))
}

var goodFiles = []struct {
	format keyfile.Format
	file   string
	want   texts
}{
	{keyfile.Dotenv, "", texts{}},
	{keyfile.Dotenv, "# it's\n\n \t\n  export\tA = b c  \nexport=1\nexported=2\ndb/user-name.x=é", texts{"A": "b c", "export": "1", "exported": "2", "db/user-name.x": "é"}},
	{keyfile.Dotenv, "A=a#b\nB=a # it's\nC= # c\nD=#d\nE=\nF='a # b' # c\nG=\"a\"#c\nH=a==", texts{"A": "a#b", "B": "a", "C": "", "D": "#d", "E": "", "F": "a # b", "G": "a", "H": "a=="}},
	{keyfile.Dotenv, "A=1\nB=$A\nC=\"${A}$(id)\"\nD=`id`\nE={\"a\": 'b'}", texts{"A": "1", "B": "$A", "C": "${A}$(id)", "D": "`id`", "E": `{"a": 'b'}`}},
	{keyfile.Dotenv, `A=a\nb` + "\n" + `B='a\nb\'` + "\n" + `C="a\nb\\n\"\$\t\d\\"`, texts{"A": `a\nb`, "B": `a\nb\`, "C": "a\nb\\n\"$\t\\d\\"}},
	{keyfile.Dotenv, "A = \" a \n# b\n\nC=d\"\nB='\n'\n", texts{"A": " a \n# b\n\nC=d", "B": "\n"}},
	{keyfile.JSON, " {}\n", texts{}},
	{keyfile.JSON, `{"a": {"b": 1.10, "C": {"d": true}}, "a/e": 1E3, "n": -123456789012345678901234567890}`, texts{"a/b": "1.10", "a/C/d": "true", "a/e": "1E3", "n": "-123456789012345678901234567890"}},
	{keyfile.JSON, `{"a": "\ud83d\uDE00 \\ud800 \ufffd", "b": ""}`, texts{"a": "😀 \\ud800 \ufffd", "b": ""}},
	{keyfile.YAML, "# nothing\n", texts{}},
	{keyfile.YAML, "a: 007\nb: 1.10\nc: 1e3\nno: no\n1: True\nd: 2024-01-01\ne: 123456789012345678901234567890\nf: 'null'\ng: !!str ~\nh: <<", texts{"a": "007", "b": "1.10", "c": "1e3", "no": "no", "1": "True", "d": "2024-01-01", "e": "123456789012345678901234567890", "f": "null", "g": "~", "h": "<<"}},
	{keyfile.YAML, "---\ndb:\n  key: |\n    a\n    b\\n\n  url: {host: h} # c\n---\n", texts{"db/key": "a\nb\\n\n", "db/url/host": "h"}},
	{keyfile.YAML, "a: &m {x: &s 1}\nb: *m\nc: *s", texts{"a/x": "1", "b/x": "1", "c": "1"}},
}

func TestDecode(t *testing.T) {
	for _, c := range goodFiles {
		for _, saved := range savings(c.file) {
			same(t, decode(t, c.format, saved), c.want)
		}
	}
}

// In these, Z stands for a secret.
var badFiles = []struct {
	format     keyfile.Format
	file, want string
}{
	{keyfile.Shell, "", `the format "shell" cannot be read`},
	{keyfile.Dotenv, "A=Z\nZZZ\n", "line 2: expected NAME=VALUE"},
	{keyfile.Dotenv, "A='Z\nZ'\r\nZ+Z==", "line 3: expected NAME=VALUE"},
	{keyfile.Dotenv, "=Z", "line 1: expected NAME=VALUE"},
	{keyfile.Dotenv, "\nA='Z\nZ'\nexport A=Z", `line 4: "A" is given twice, first on line 2`},
	{keyfile.Dotenv, "\nA=\"Z\\\"\nB=Z\\", `line 2: the value of "A" has no closing quote`},
	{keyfile.Dotenv, "A='Z\nB='Z'", `line 1: text follows the quote that closes "A" on line 2`},
	{keyfile.Dotenv, "A=Z\nB=Z\xe9", "line 2: not UTF-8"},
	{keyfile.Dotenv, "\ufeffA=Z\xe9", "line 1: not UTF-8"},
	{keyfile.Dotenv, "A\x00=\x00Z\x00", "line 1: not UTF-8"},
	{keyfile.Dotenv, "\xff\xfeA\x00=\x00\x00\xd8Z\x00", "line 1: not UTF-8"},
	{keyfile.Dotenv, "\xff\xfeA\x00=\x00Z", "line 1: not UTF-8"},
	{keyfile.JSON, "", "line 1: the JSON ends early"},
	{keyfile.JSON, "{\n\"a\": \"Z", "line 2: the JSON ends early"},
	{keyfile.JSON, "{\"a\": 1,\n\"b\":\n Z}", "line 3: not valid JSON"},
	{keyfile.JSON, `{"a": "\Z"}`, "line 1: not valid JSON"},
	{keyfile.JSON, "{\"a\": 1,\n}", "line 2: not valid JSON"},
	{keyfile.JSON, `{"a": 007}`, "line 1: not valid JSON"},
	{keyfile.JSON, `{"a": 1, 2: 3}`, "line 1: not valid JSON"},
	{keyfile.JSON, "{}\n{}", "line 2: text follows"},
	{keyfile.JSON, "{},", "line 1: text follows"},
	{keyfile.JSON, `["Z"]`, "not one object"},
	{keyfile.JSON, `{"a": {"b": null}}`, `line 1: "a/b" has no value`},
	{keyfile.JSON, `{"a": {}}`, `"a" has no value`},
	{keyfile.JSON, `{"a": ["Z"]}`, `"a" is a list`},
	{keyfile.JSON, `{"": "Z"}`, "a name is empty"},
	{keyfile.JSON, `{"a": "Z\ud800"}`, "half of a surrogate pair"},
	{keyfile.JSON, "{\"a\": {\"b\": 1},\n\"a\": {\"c\": 1}}", `line 2: "a" is given twice, first on line 1`},
	{keyfile.JSON, "{\"a/b\": 1,\n\"a\": {\"b\": 1}}", `line 2: "a/b" is given twice, first on line 1`},
	{keyfile.YAML, "A=Z", "not one object"},
	{keyfile.YAML, "a: Z\nb: Z: Z", "near line 2: not valid YAML"},
	{keyfile.YAML, "a: @Z", "not valid YAML"},
	{keyfile.YAML, "a: Z\n---\nb: Z", "line 2: a second YAML document"},
	{keyfile.YAML, "a: Z\n'a': Z", `line 2: "a" is given twice, first on line 1`},
	{keyfile.YAML, "a/b: Z\na:\n  b: Z", `line 3: "a/b" is given twice, first on line 1`},
	{keyfile.YAML, "a: #Z", `line 1: "a" has no value`},
	{keyfile.YAML, "a: ~", `"a" has no value`},
	{keyfile.YAML, "a: {}", `"a" has no value`},
	{keyfile.YAML, "a:\n- Z", `line 1: "a" is a list`},
	{keyfile.YAML, "a: *Z", "an alias has no anchor"},
	{keyfile.YAML, "a: !Z", `"a" has a YAML tag`},
	{keyfile.YAML, "a: !!binary ZZZZ", `"a" has a YAML tag`},
	{keyfile.YAML, "a: {Z}", "line 1: expected NAME: VALUE"},
	{keyfile.YAML, "a: {{ Z }}", "line 1: expected NAME: VALUE"},
	{keyfile.YAML, "a: &m {b: Z}\nc:\n  <<: *m", "line 3: merge keys"},
	{keyfile.YAML, "a: &m {b: *m}", "nested more than 32"},
}

func refused(t *testing.T, f keyfile.Format, file, want string) {
	t.Helper()
	values, err := keyfile.Decode(f, strings.NewReader(file))
	if values != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Z") {
		t.Errorf("%s %.80q: got %.200v, want %q and no value", f, file, err, want)
	}
}

func TestDecodeRefuses(t *testing.T) {
	for _, c := range badFiles {
		refused(t, c.format, c.file, c.want)
	}
	broken := io.MultiReader(strings.NewReader("A=b"), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := keyfile.Decode(keyfile.Dotenv, broken); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed read gave %v", err)
	}
}

func TestLimits(t *testing.T) {
	largest := "#" + strings.Repeat(" ", keyfile.MaxSize-5) + "\nA=b"
	same(t, decode(t, keyfile.Dotenv, []byte(largest)), texts{"A": "b"})
	refused(t, keyfile.Dotenv, largest+"\n", "larger than 8 MiB")

	nested := func(depth int) string { return strings.Repeat(`{"a": `, depth) + "1" + strings.Repeat("}", depth) }
	wide := `{"` + strings.Repeat("k", 1000) + `": {`
	var members []string
	for i := range 10_000 {
		members = append(members, fmt.Sprintf(`"%d": 1`, i))
	}
	for _, f := range []keyfile.Format{keyfile.JSON, keyfile.YAML} {
		same(t, decode(t, f, []byte(nested(keyfile.MaxDepth))), texts{strings.Repeat("a/", keyfile.MaxDepth-1) + "a": "1"})
		refused(t, f, nested(keyfile.MaxDepth+1), "nested more than 32")
		refused(t, f, nested(100_000), "nested more than 32")
		refused(t, f, wide+strings.Join(members, ", ")+"}}", "once flattened")
	}

	doubling := "k0: &k0 x\n"
	for i := range 30 {
		doubling += fmt.Sprintf("k%d: &k%[1]d {a: *k%d, b: *k%[2]d}\n", i+1, i)
	}
	refused(t, keyfile.YAML, doubling, "more than 200000 entries")
}

// FuzzDecode checks that whatever is read can be written and read again.
func FuzzDecode(f *testing.F) {
	for _, c := range goodFiles {
		f.Add([]byte(c.file))
	}
	for _, c := range badFiles {
		f.Add([]byte(c.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, format := range keyfile.Readable {
			values, err := keyfile.Decode(format, bytes.NewReader(file))
			if err != nil {
				continue
			}
			for _, other := range []keyfile.Format{keyfile.JSON, keyfile.YAML} {
				same(t, decode(t, other, encode(t, other, reveal(values))), reveal(values))
			}
		}
	})
}
