package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// printable escapes control characters, and those that reorder text, so that outside text cannot drive the terminal.
func printable(text string) string { return escape(text, "", quoteRune) }

func quoteRune(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") }

func escape(text, except string, as func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && !strings.ContainsRune(except, r) {
			out.WriteString(as(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// emit writes exactly text to a pipe or a file. A terminal gets it escaped, and as whole lines.
func emit(text string) error {
	if isTerminal(os.Stdout) {
		text = strings.TrimSuffix(escape(text, "\n\t", quoteRune), "\n") + "\n"
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

// table is a header and its rows.
type table [][]string

// print aligns the columns, and leaves out those with nothing in them.
func (t table) print(w io.Writer) error {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	used := make([]bool, len(t[0]))
	for i := range used {
		used[i] = slices.ContainsFunc(t[1:], func(row []string) bool { return row[i] != "" })
	}
	for _, row := range t {
		var cells []string
		for i, cell := range row {
			if used[i] {
				cells = append(cells, printable(cmp.Or(cell, "-")))
			}
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // to memory
	_, err := io.WriteString(w, aligned.String())
	return err
}

// listing prints items as a table, or with --json as an array.
type listing[Item any] struct{ json bool }

func (l *listing[Item]) addFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&l.json, "json", false, "print JSON in place of a table")
}

// print prints nothing for a table with no rows.
func (l *listing[Item]) print(s *session, items []Item, header []string, row func(Item) []string) error {
	s.bar.clear()
	if l.json {
		encoded, err := json.MarshalIndent(append([]Item{}, items...), "", "  ")
		if err == nil {
			// JSON allows some control characters as they are.
			_, err = fmt.Fprintln(s.OutOrStdout(), escape(string(encoded), "\n", func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
		}
		return err
	}
	rows := table{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	if len(items) == 0 {
		return nil
	}
	return rows.print(s.OutOrStdout())
}

// shown is a value that the user has asked to see.
type shown string

// MarshalJSON gives bytes that are not UTF-8, which a JSON string would damage, as {"base64": ...}.
func (v shown) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(v)) {
		return json.Marshal(string(v))
	}
	return json.Marshal(map[string][]byte{"base64": []byte(v)})
}

// revealed is nil unless the user has asked.
func revealed(value store.Value, asked bool) *shown {
	if !asked || !value.Present() {
		return nil
	}
	return new(shown(value.Reveal()))
}

// valueCell quotes a value, so that its blanks and line breaks show.
func valueCell(value *shown) string {
	if value == nil {
		return ""
	}
	return strconv.Quote(string(*value))
}
