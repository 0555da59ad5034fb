package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// formatFlag is --format.
type formatFlag struct {
	choices []keyfile.Format
	chosen  keyfile.Format
}

func (f *formatFlag) add(cmd *cobra.Command, choices []keyfile.Format, usage string) {
	f.choices = choices
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	cmd.Flags().Var(f, "format", usage+": "+strings.Join(names, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // it exists
}

// of returns the chosen format, or else the one that a file's name says.
func (f *formatFlag) of(file string) (keyfile.Format, bool) {
	if f.chosen != "" {
		return f.chosen, true
	}
	named, known := keyfile.FormatOf(file)
	return named, known && slices.Contains(f.choices, named)
}

func (f *formatFlag) String() string { return string(f.chosen) }
func (*formatFlag) Type() string     { return "format" }

func (f *formatFlag) Set(text string) error {
	f.chosen = keyfile.Format(text)
	_, err := store.OneOf(f.choices...)(text)
	return err
}
