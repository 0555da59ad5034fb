package cli

import (
	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
)

func holdersCommand() *cobra.Command {
	var release string
	command := storeCommand(&cobra.Command{
		Use:   "holders ADDRESS",
		Short: "List who holds a secret, or release a holder that is gone",
		Long: `List the marks on a secret. Each belongs to one resource instance, whose holder attribute has its id.

A mark outlives an instance that was dropped without a destroy, and then keeps the last real holder from
deleting the secret. Releasing it never deletes anything, and a holder that still exists marks the secret
again in its next apply.`,
		Example: `  holdfast holders ssm:/app/prod/db
  holdfast holders 'ssm:/app/prod/db?region=eu-west-1&profile=prod'
  holdfast holders keyvault:my-vault/db --release 5kq2m7xw3zr4ab6c`,
		Args: arguments("ADDRESS"),
	}, func(s *session, args []string) error {
		ctx, cancel := s.deadline()
		defer cancel()
		manager, err := s.secret(ctx, args[0])
		if err != nil {
			return err
		}
		var holders lifecycle.Holders
		if s.Flags().Changed("release") {
			holders, err = manager.Release(ctx, release)
		} else {
			holders, err = manager.Holders(ctx)
		}
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			s.say("%s has no holders", manager.Address)
			return nil
		}
		rows := table{{"ID", "ROLE"}}
		for _, id := range holders.IDs() {
			rows = append(rows, []string{id, holders[id].String()})
		}
		return rows.print(s.OutOrStdout())
	})
	command.Flags().StringVar(&release, "release", "", "remove the mark of the holder with this `ID`, and list those that remain")
	return command
}
