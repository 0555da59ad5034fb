package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func rollbackCommand() *cobra.Command {
	var flags metadataFlags
	cmd := storeCommand(&cobra.Command{
		Use:   "rollback ADDRESS VERSION",
		Short: "Make an old version's value the current one",
		Long: `Write an old version's value as a new version. The history, the settings and the tags stay as they are.
A secret that is deleted but recoverable is recovered first.`,
		Example: `  holdfast rollback ssm:/app/prod/db 1`,
		Args:    arguments("ADDRESS", "VERSION"),
	}, func(s *session, args []string) error {
		ctx, cancel := s.deadline()
		defer cancel()
		manager, err := s.secret(ctx, args[0])
		if err != nil {
			return err
		}
		if args[1] == "" {
			return errors.New("the version is empty\n`holdfast history` lists them")
		}
		named, err := flags.parse(manager.Rules)
		if err != nil {
			return err
		}
		put, notices, err := manager.Rollback(ctx, args[1], named)
		if s.warn(notices...); err != nil {
			return settable(s.missing(manager, err))
		}
		return settable(s.put(manager, put))
	})
	flags.add(cmd)
	return cmd
}
