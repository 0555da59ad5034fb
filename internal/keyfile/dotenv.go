package keyfile

import (
	"regexp"
	"strings"
)

var (
	// A newline is not escaped, because every reader accepts it. A carriage return is, because most would turn it into a newline.
	escapeDotenv   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`", "\r", `\r`)
	unescapeDotenv = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, "$", "\\`", "`", `\r`, "\r", `\n`, "\n", `\t`, "\t")
)

// dotenvLine prefers single quotes, on which readers agree best. Some take \' for an escape even there,
// so a final backslash needs double quotes.
func dotenvLine(name, text string) string {
	if strings.ContainsAny(text, "'\r") || strings.HasSuffix(text, `\`) {
		return name + `="` + escapeDotenv.Replace(text) + `"`
	}
	return name + "='" + text + "'"
}

// blanks includes the no-break space, which comes along with text copied from a web page.
const blanks = " \t\u00a0"

var (
	assignment      = regexp.MustCompile(`^(?:export[` + blanks + `]+)?([\pL\pN_./-]+)[` + blanks + `]*=`)
	trailingComment = regexp.MustCompile(`[` + blanks + `]#.*`)
	// wrappedBase64 matches an unquoted value whose last line, with its padding, would be read as NAME=.
	wrappedBase64 = regexp.MustCompile(`^[A-Za-z0-9+/]{16,}\n(?:[A-Za-z0-9+/]+==|[A-Za-z0-9+/]*[a-z][A-Za-z0-9+/]*=)$`)
)

func readDotenv(text string, into *collector) error {
	for line := 1; text != ""; line++ {
		text = strings.TrimLeft(text, blanks)
		first, rest, _ := strings.Cut(text, "\n")
		if isComment(first) {
			text = rest
			continue
		}
		match := assignment.FindStringSubmatch(first)
		if match == nil {
			// It may be the rest of a secret, so none of it is shown.
			return errorAt(line, "expected NAME=VALUE\nput a value that has several lines in quotes")
		}
		if err := into.count(line); err != nil {
			return err
		}
		name, start, after := match[1], line, len(match[0])
		value := strings.Trim(trailingComment.ReplaceAllLiteralString(first[after:], ""), blanks)
		if next, _, _ := strings.Cut(rest, "\n"); len(next)%4 == 0 && strings.HasSuffix(next, "=") && wrappedBase64.MatchString(value+"\n"+next) {
			return errorAt(line+1, "this looks like the rest of the value of %q\nput a value that has several lines in quotes, or an empty one as NAME=''", name)
		}
		if strings.IndexAny(value, `'"`) == 0 {
			quoted := strings.TrimLeft(text[after:], blanks)
			end := closingQuote(quoted)
			if end < 0 {
				return errorAt(line, "the value of %q has no closing quote", name)
			}
			value = quoted[1:end]
			line += strings.Count(value, "\n")
			if quoted[0] == '"' {
				value = unescapeDotenv.Replace(value)
			}
			var tail string
			if tail, rest, _ = strings.Cut(quoted[end+1:], "\n"); !isComment(tail) {
				return errorAt(start, "text follows the quote that closes %q on line %d\n"+
					`close the value where it ends; one that has quotes goes in double quotes, with \" for each double quote`, name, line)
			}
		}
		if err := into.add(start, name, value); err != nil {
			return err
		}
		text = rest
	}
	return nil
}

// isComment reports whether a line, or the rest of one, is blank or a comment.
func isComment(line string) bool {
	line = strings.TrimLeft(line, blanks)
	return line == "" || line[0] == '#'
}

// closingQuote finds the end of the quoted value that text begins with, or returns -1.
func closingQuote(text string) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		if text[i] == quote {
			return i
		}
		if text[i] == '\\' && quote == '"' {
			i++
		}
	}
	return -1
}
