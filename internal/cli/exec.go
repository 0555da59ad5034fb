package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func execCommand() *cobra.Command {
	return storeCommand(&cobra.Command{
		Use:   "exec LOCATION... -- COMMAND [ARGUMENT...]",
		Short: "Run a command with secrets as environment variables",
		Long: `Run a command with the secrets under each location as environment variables: the key db/password becomes
DB_PASSWORD. A later location wins over an earlier one, and both over the environment. A location with no secrets is an error.

On Unix the command replaces the holdfast process, so signals and the exit status are its own.`,
		Example: `  holdfast exec ssm:/app/prod -- sh -c 'test -n "$DB"'
  holdfast exec ssm:/app/prod keyvault:my-vault -- true`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash < 1 || dash == len(args) {
				return errors.New("exec takes one or more locations, then --, then the command")
			}
			return nil
		},
	}, func(s *session, args []string) error {
		locations, command := args[:s.ArgsLenAtDash()], args[s.ArgsLenAtDash():]
		sets, values, err := s.values(locations)
		if err != nil {
			return err
		}
		variables := map[string]store.Value{}
		for i, set := range sets {
			if values[i], err = readable(set, values[i]); err != nil {
				return err
			}
			named, err := keyfile.Variables(values[i])
			if err != nil {
				return fmt.Errorf("%s: %w", set.Address, err)
			}
			maps.Copy(variables, named)
		}
		environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return variables[name].Present()
		})
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			environ = append(environ, name+"="+variables[name].Reveal())
		}
		s.bar.clear()
		return become(command, environ)
	})
}
