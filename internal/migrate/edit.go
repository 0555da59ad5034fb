package migrate

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// edit replaces a range of bytes. Edits to a file never overlap.
type edit struct {
	start, end int
	text       string
	shown      string // text, as a diff has it
}

// site is a range of bytes in a file.
type site struct {
	file       *file
	start, end int
}

func (f *file) span(r hcl.Range) site       { return site{f, r.Start.Byte, r.End.Byte} }
func (f *file) at(node hclsyntax.Node) site { return f.span(node.Range()) }
func (f *file) point(offset int) site       { return site{f, offset, offset} }

// nameOf returns the name in a step of a reference, without its dot or brackets.
func (f *file) nameOf(step hcl.Traverser) site {
	s := f.span(step.SourceRange())
	name := stepName(step)
	if i := bytes.LastIndex(f.src[s.start:s.end], []byte(name)); i >= 0 {
		return site{f, s.start + i, s.start + i + len(name)}
	}
	return s
}

func (s site) replace(text string) { s.replaceMasked(text, text) }
func (s site) prepend(text string) { s.file.point(s.start).replace(text) }
func (s site) append(text string)  { s.file.point(s.end).replace(text) }

// replaceMasked gives text the file's line endings.
func (s site) replaceMasked(text, shown string) {
	if strings.Contains(text, "\n") && s.file.usesCRLF() {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		text, shown = crlf.Replace(text), crlf.Replace(shown)
	}
	s.file.edits = append(s.file.edits, edit{s.start, s.end, text, shown})
}

func (f *file) usesCRLF() bool {
	i := bytes.IndexByte(f.src, '\n')
	return i > 0 && f.src[i-1] == '\r'
}

// text returns the site's text, with the edits that fall within it.
func (s site) text() string {
	var within []edit
	for _, e := range s.file.edits {
		if s.start <= e.start && e.start < e.end && e.end <= s.end {
			within = append(within, e)
		}
	}
	return string(s.with(inOrder(within), func(e edit) string { return e.text }))
}

func (s site) with(edits []edit, text func(edit) string) []byte {
	var out []byte
	for _, e := range edits {
		out = append(append(out, s.file.src[s.start:e.start]...), text(e)...)
		s.start = e.end
	}
	return append(out, s.file.src[s.start:s.end]...)
}

func (f *file) edited() []byte {
	return site{f, 0, len(f.src)}.with(inOrder(f.edits), func(e edit) string { return e.text })
}

// inOrder keeps insertions at one point in the order in which they were made.
func inOrder(edits []edit) []edit {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	return edits
}

func (f *file) lineStart(offset int) int { return bytes.LastIndexByte(f.src[:offset], '\n') + 1 }

// trailer matches what may follow an argument or a brace on its line.
var trailer = regexp.MustCompile(`^(?:[ \t\r]|/\*(?s:.*?)\*/)*(?:(?:#|//).*)?\n?`)

// nextLine returns the point after the site's line, and any comment that begins on it.
func (s site) nextLine() site {
	return s.file.point(s.end + len(trailer.Find(s.file.src[s.end:])))
}

// indent returns the white space that begins the site's line.
func (s site) indent() string {
	line := s.file.src[s.file.lineStart(s.start):s.start]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// beginsLine reports whether only white space comes before the site on its line.
func (s site) beginsLine() bool {
	before := bytes.TrimRight(s.file.src[:s.start], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// remove deletes the site, with the spaces after it, and its line if nothing else is on it.
func (s site) remove() {
	rest := bytes.TrimLeft(s.file.src[s.end:], " \t")
	s.end = len(s.file.src) - len(rest)
	if s.beginsLine() && bytes.HasPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n")) {
		s.start, s.end = s.file.lineStart(s.start), s.nextLine().end
	}
	s.replace("")
}

func (b block) remove(attribute *hclsyntax.Attribute) { b.at(attribute).remove() }

// formatted lays out new code, and indents it.
func formatted(code, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(string(hclwrite.Format([]byte(code)))) {
		if strings.TrimSpace(line) != "" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}

// follow adds a top-level block after this one.
func (b block) follow(code, shown string) {
	after, gap := b.span(b.CloseBraceRange).nextLine(), "\n"
	if b.src[after.end-1] != '\n' {
		gap = "\n\n"
	}
	after.replaceMasked(gap+formatted(code, ""), gap+formatted(shown, ""))
}

func (b block) oneLine() bool { return b.src[b.span(b.OpenBraceRange).nextLine().end-1] != '\n' }

// innerIndent is the indentation of the block's contents.
func (b block) innerIndent() string {
	if attributes := b.attributes(); len(attributes) > 0 && !b.oneLine() {
		return b.at(attributes[0]).indent()
	}
	if children := b.children(); len(children) > 0 {
		return children[0].header().indent()
	}
	return b.header().indent() + "  "
}

// add puts code after the block's last argument. A blank line comes first, so that the alignment of
// the arguments above still holds.
func (b block) add(code string) {
	indent, attributes := b.innerIndent(), b.attributes()
	code = formatted(code, indent)
	last := b.span(b.OpenBraceRange)
	if len(attributes) > 0 {
		last, code = b.at(attributes[len(attributes)-1]), "\n"+code
	}
	if !b.oneLine() {
		last.nextLine().replace(code)
		return
	}

	closing := b.span(b.CloseBraceRange)
	if !b.spread[b.Block] {
		if b.spread == nil {
			b.spread = map[*hclsyntax.Block]bool{}
		}
		b.spread[b.Block] = true
		if len(attributes) > 0 {
			last.spaceBefore().replace("\n" + indent)
		}
		closing.spaceBefore().replace("\n")
		closing.replace(b.header().indent() + "}")
	}
	closing.prepend(code)
}

func (s site) spaceBefore() site {
	return site{s.file, len(bytes.TrimRight(s.file.src[:s.start], " \t")), s.start}
}

// addItems puts items, each a key = value, at the end of an object.
func (f *file) addItems(object *hclsyntax.ObjectConsExpr, items []string) {
	whole := f.at(object)
	closing := site{f, whole.end - 1, whole.end}
	switch n := len(object.Items); {
	case n == 0:
		f.point(whole.start + 1).replace(" " + strings.Join(items, ", ") + " ")
	case closing.beginsLine():
		f.point(f.lineStart(closing.start)).replace("\n" + formatted(strings.Join(items, "\n")+"\n", f.at(object.Items[0].KeyExpr).indent()))
	default:
		f.at(object.Items[n-1].ValueExpr).append(", " + strings.Join(items, ", "))
	}
}
