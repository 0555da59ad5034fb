package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/atomicfile"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
)

func exportCommand() *cobra.Command {
	var format formatFlag
	var output string
	cmd := storeCommand(&cobra.Command{
		Use:   "export LOCATION",
		Short: "Print the secrets under a location, or write them to a file",
		Long: `Print the secrets under a location, as dotenv unless --format or the name given to --output says otherwise.
A file is replaced in one step, and only its owner can read it. A location with no secrets is an error.`,
		Example: `  holdfast export ssm:/app/prod --output .env
  holdfast export keyvault:my-vault --format json
  eval "$(holdfast export ssm:/app/prod --format shell)"`,
		Args: arguments("LOCATION"),
	}, func(s *session, args []string) error {
		if output == "" && s.Flags().Changed("output") {
			return errors.New("--output needs a file name")
		}
		sets, values, err := s.values(args)
		if err != nil {
			return err
		}
		if values[0], err = readable(sets[0], values[0]); err != nil {
			return err
		}
		s.bar.clear()
		kind, known := format.of(output)
		if !known {
			kind = keyfile.Dotenv
		}
		text, err := keyfile.Encode(kind, values[0])
		switch {
		case err != nil:
			return err
		case output == "" || output == "-" || isStdout(output):
			return emit(string(text))
		}
		if err := writePrivate(output, text); err != nil {
			return err
		}
		s.say("Wrote %s to %s", count(len(values[0]), "secret"), output)
		return nil
	})
	format.add(cmd, keyfile.Writable, "write `FORMAT`")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, with mode 0600")
	return cmd
}

func isStdout(name string) bool {
	named, _ := os.Stat(name)
	stdout, _ := os.Stdout.Stat()
	return os.SameFile(named, stdout)
}

// writePrivate replaces a file in one step, through a symbolic link too. A pipe or a device is written to.
func writePrivate(name string, data []byte) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(name, data, 0o600)
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	} else if _, err := os.Readlink(name); err == nil {
		return fmt.Errorf("%s is a link to a file that does not exist\nGive that file's name", name)
	}
	if err := atomicfile.Write(name, data, 0o600); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}
