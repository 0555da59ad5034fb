package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type note struct {
	kind   NoteKind
	offset int
	text   string
}

func (s site) note(kind NoteKind, text string) {
	s.file.notes = append(s.file.notes, note{kind, s.start, text})
}

func (s site) String() string {
	return fmt.Sprintf("%s:%d", s.file.path, 1+lineBreaks(s.file.src[:s.start]))
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte("\n")) }

// placedNotes gives the file's notes their lines, before the edits and after.
func (f *file) placedNotes() []Note {
	slices.SortFunc(f.notes, func(a, b note) int { return cmp.Compare(a.offset, b.offset) })
	var placed []Note
	edits, offset, line, added := inOrder(f.edits), 0, 1, 0
	for _, n := range f.notes {
		offset, line = n.offset, line+lineBreaks(f.src[offset:n.offset])
		for ; len(edits) > 0 && offset > 0 && edits[0].end <= offset; edits = edits[1:] {
			added += strings.Count(edits[0].text, "\n") - lineBreaks(f.src[edits[0].start:edits[0].end])
		}
		placed = append(placed, Note{Kind: n.kind, Text: n.text, Path: f.path, Line: line, NewLine: line + added})
	}
	return placed
}

// diff shows only the lines that change: their neighbours are often a secret's value.
func (f *file) diff() []string {
	out := []string{"--- " + f.path, "+++ " + f.path}
	if f.src == nil {
		out[0] = "--- /dev/null"
	}
	shown, offset, line, added := f.blanked(), 0, 1, 0
	for edits := inOrder(f.edits); len(edits) > 0; {
		touched, n := shown.linesOf(edits)
		before := slices.Collect(strings.Lines(string(shown.src[touched.start:touched.end])))
		after := slices.Collect(strings.Lines(string(touched.with(edits[:n], func(e edit) string { return e.shown }))))
		edits, offset, line = edits[n:], touched.start, line+lineBreaks(f.src[offset:touched.start])

		for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
			before, after = before[:len(before)-1], after[:len(after)-1]
		}
		out = append(out, fmt.Sprintf("@@ -%s +%s @@", lineRange(line, len(before)), lineRange(line+added, len(after))))
		out = appendMarked(appendMarked(out, "-", before), "+", after)
		added += len(after) - len(before)
	}
	return out
}

// linesOf returns the whole lines that the first edit touches, and how many edits fall on them.
func (f *file) linesOf(edits []edit) (lines site, n int) {
	lines = f.point(f.lineStart(edits[0].start))
	for ; n < len(edits) && (n == 0 || edits[n].start < lines.end || edits[n].start == len(f.src) && lines.end == len(f.src)); n++ {
		if last := max(edits[n].start, edits[n].end-1); last >= lines.end {
			lines.end = len(f.src)
			if i := bytes.IndexByte(f.src[last:], '\n'); i >= 0 {
				lines.end = last + i + 1
			}
		}
	}
	return lines, n
}

func lineRange(first, count int) string {
	if count == 0 {
		first--
	}
	return fmt.Sprintf("%d,%d", first, count)
}

func appendMarked(out []string, mark string, lines []string) []string {
	for _, line := range lines {
		out = append(out, mark+showMasks(strings.TrimRight(line, "\r\n")))
		if !strings.HasSuffix(line, "\n") {
			out = append(out, `\ No newline at end of file`)
		}
	}
	return out
}
