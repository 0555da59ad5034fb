// Package cli is the holdfast command line: one file for each command.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Run carries out a command line and returns the exit status. version is empty in a development build.
func Run(version string, args []string) int {
	root := &cobra.Command{
		Use:   "holdfast",
		Short: "Manage secrets from Terraform and OpenTofu without losing, clobbering or leaking them",
		Example: `  holdfast install                 # let init find the provider
  holdfast dev -- terraform apply  # apply against local stores, with no cloud account`,
		Version:            cmp.Or(version, "development"),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.AddCommand(devCommand(version), holdersCommand(), installCommand(version), migrateCommand())
	root.SetArgs(args)

	// Cobra has checked the flags and arguments by the time it calls this hook, except for flag groups.
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups()
		understood = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if !understood {
		report(os.Stderr, withHint(err, fmt.Sprintf("see `%s --help`", cmd.CommandPath())))
		return statusUsage
	}
	report(os.Stderr, err)
	return statusFailure
}
