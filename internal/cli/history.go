package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func historyCommand() *cobra.Command {
	var out listing[entry]
	var withValues bool
	cmd := storeCommand(&cobra.Command{
		Use:   "history ADDRESS",
		Short: "List a secret's versions",
		Long:  "List the versions that the store keeps of a secret: the current one, and then the rest from newest to oldest.",
		Example: `  holdfast history ssm:/app/prod/db
  holdfast history ssm:/app/prod/db --values --json`,
		Args: arguments("ADDRESS"),
	}, func(s *session, args []string) error {
		ctx, cancel := s.deadline()
		defer cancel()
		manager, err := s.secret(ctx, args[0])
		if err != nil {
			return err
		}
		versions, err := manager.History(ctx, withValues)
		if err != nil {
			return s.missing(manager, err)
		}
		entries := make([]entry, len(versions))
		for i, version := range versions {
			entries[i] = entryOf(manager.Rules, version, withValues)
			entries[i].Current = i == 0
		}
		return printEntries(s, out, manager.Rules, entries, []string{"VERSION", "WRITTEN", "AUTHOR", "LABELS"}, func(e entry) []string {
			return []string{e.Version, store.FormatTime(e.Written), e.Author, strings.Join(e.Labels, ",")}
		})
	})
	out.addFlag(cmd)
	cmd.Flags().BoolVar(&withValues, "values", false, "show the values too")
	return cmd
}
