package keyfile

import (
	"regexp"
	"strings"
)

// yamlCounter counts the entries of a YAML file without building them. The library has no limit of its own, and uses
// hundreds of bytes of memory for a two-byte entry or comment.
//
// It knows only enough YAML to step over strings. Syntax errors are left to the library.
type yamlCounter struct {
	text     string
	at       int // the offset of the next byte to read
	line     int
	lineAt   int // the offset at which the line begins
	brackets int // how many [ and { are open
	indent   int // the column of the last name or dash outside brackets
	nameAt   int // the column at which a name on this line would begin, or -1

	entries, comments int
	firstList         int // its line, or 0
}

// yamlLineEnds are the other characters at which the library ends a line.
var yamlLineEnds = strings.NewReplacer("\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// checkYAMLSize refuses a file that would take the library too much memory.
func checkYAMLSize(text string) error {
	c := yamlCounter{text: yamlLineEnds.Replace(strings.TrimPrefix(text, "\ufeff")), line: 1, indent: -1, nameAt: -1}
	for c.at < len(c.text) {
		if c.at == c.lineAt && strings.HasPrefix(c.text[c.at:], "%TAG") {
			// The library would copy its prefix into every value that uses it.
			return errorAt(c.line, "%%TAG is not supported\nremove it")
		}
		c.step()
		switch {
		case c.comments > MaxEntries:
			return errorAt(c.line, "the file has more than %d comments\nremove them, or split the file", MaxEntries)
		case c.entries > MaxEntries && c.firstList > 0:
			return errorAt(c.firstList, "this is a list, in a file with more than %d entries\n%s", MaxEntries, listHint)
		case c.entries > MaxEntries:
			return tooManyEntries(c.line)
		case c.brackets > MaxDepth:
			return errorAt(c.line, "%w", errTooDeep)
		}
	}
	return nil
}

// step reads one token.
func (c *yamlCounter) step() {
	rest, column := c.text[c.at:], c.at-c.lineAt
	size := 1
	switch first := rest[0]; {
	case first == ' ', first == '\t', first == '\n':
	case first == '#':
		c.comments++
		size = until(rest, "\n")
	case column == 0 && (hasWord(rest, "---") || hasWord(rest, "...")):
		c.entries++
		c.indent, size = -1, 3
	case first == '[', first == '{':
		c.noteName(column)
		c.brackets++
		c.count(first)
	case first == ']', first == '}':
		c.brackets = max(c.brackets-1, 0)
	case first == ',':
		c.count(first)
	case c.brackets > 0 && (first == ':' || first == '?'):
	case hasWord(rest, "-"), hasWord(rest, "?"), hasWord(rest, ":"):
		c.noteName(column)
		c.indent, c.nameAt = c.nameAt, -1
		c.count(first)
	default:
		c.noteName(column)
		size = c.wordSize(rest)
	}
	if last := strings.LastIndexByte(rest[:size], '\n'); last >= 0 {
		c.line += strings.Count(rest[:size], "\n")
		c.lineAt, c.nameAt = c.at+last+1, -1
	}
	c.at += size
}

func (c *yamlCounter) noteName(column int) {
	if c.nameAt < 0 {
		c.nameAt = column
	}
}

// count records the entry that a punctuation mark stands for.
func (c *yamlCounter) count(mark byte) {
	c.entries++
	if c.firstList == 0 && (mark == '-' || mark == '[') {
		c.firstList = c.line
	}
}

// wordSize measures the string, tag, anchor or alias that text begins with.
func (c *yamlCounter) wordSize(text string) int {
	switch text[0] {
	case '"', '\'':
		// 'it''s' is read as two strings, which does not change the count.
		if end := closingQuote(text); end > 0 {
			return end + 1
		}
		return len(text)
	case '!':
		return until(text, " \t\n")
	case '&', '*':
		return until(text, " \t\n,:?]}")
	case '|', '>':
		return c.blockSize(text)
	}
	return c.plainSize(text)
}

var blockIndent = regexp.MustCompile(`^[|>][+-]?([1-9])`)

// blockSize measures a | or > string, which ends before a line that is indented less than its first.
func (c *yamlCounter) blockSize(text string) int {
	size, least := until(text, "\n"), 0
	if given := blockIndent.FindStringSubmatch(text[:size]); given != nil {
		least = max(c.indent, 0) + int(given[1][0]-'0')
	}
	for line := range strings.Lines(text[size:]) {
		if content := strings.TrimLeft(line, " "); content != "\n" {
			indent := len(line) - len(content)
			if least == 0 {
				least = max(indent, c.indent+1, 1)
			}
			if indent < least {
				break
			}
		}
		size += len(line)
	}
	return size
}

// plainSize measures a string without quotes, which may go on over lines that are indented further.
func (c *yamlCounter) plainSize(text string) int {
	lineAt := 0
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\n':
			lineAt = i + 1
		case b == ' ', b == '\t':
		case b == '#' && isSpace(text[i-1]),
			b == ':' && hasWord(text[i:], ":"),
			c.brackets > 0 && strings.IndexByte(",?[]{}", b) >= 0,
			c.brackets == 0 && lineAt > 0 && i-lineAt <= max(c.indent, 0):
			return i
		}
	}
	return len(text)
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' }

// hasWord reports whether text begins with word, and then has a space or ends.
func hasWord(text, word string) bool {
	rest, ok := strings.CutPrefix(text, word)
	return ok && (rest == "" || isSpace(rest[0]))
}

// until measures text up to the first of some characters, or to its end.
func until(text, characters string) int {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return i
	}
	return len(text)
}
