package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/install"
)

func installCommand(version string) *cobra.Command {
	return &cobra.Command{
		Use:   "install",
		Short: "Put the provider where init finds it offline",
		Long: `Copy this executable to the folder where Terraform and OpenTofu look for local providers.
Versions that are already installed stay as they are, so existing projects keep working.`,
		Example: "  holdfast install && terraform init",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			mirror, pkg, err := installProvider(version)
			if err != nil {
				return err
			}
			describeInstall(cmd.OutOrStdout(), pkg, version != "")
			for _, obstacle := range findObstacles(cmd.ErrOrStderr(), mirror, install.Terraform, install.OpenTofu) {
				err := fmt.Errorf("the provider_installation block in %s keeps init from finding the provider", obstacle.File)
				warn(cmd.ErrOrStderr(), withHint(err, strings.TrimSpace(obstacle.Remedy())))
			}
			return nil
		},
	}
}

// installProvider installs the running executable for this user.
func installProvider(version string) (install.Mirror, install.Package, error) {
	mirror, err := install.UserMirror()
	if err != nil {
		return "", install.Package{}, withHint(fmt.Errorf("cannot install the provider: %w", err), "set that variable to a folder of your own")
	}
	executable, err := os.Executable()
	if err != nil {
		return "", install.Package{}, fmt.Errorf("cannot install the provider: %w", err)
	}
	pkg, err := mirror.Install(executable, version)
	switch {
	case errors.Is(err, install.ErrVersionTaken):
		err = withHint(err, "lock files hold the installed one's checksum: give this build another version, or delete "+
			printable(filepath.Dir(pkg.Path))+" if no project uses it")
	case err != nil:
		err = withHint(fmt.Errorf("cannot install the provider: %w", err), "check that you can write to "+printable(string(mirror)))
	}
	return mirror, pkg, err
}

func describeInstall(w io.Writer, pkg install.Package, release bool) {
	outcome := "Already installed:"
	if pkg.Added {
		outcome = "Installed"
	}
	requirement := fmt.Sprintf("source = %q", install.Source)
	if release {
		constraint := ">= " + pkg.Version
		if strings.Contains(pkg.Version, "-") {
			constraint = pkg.Version // init takes a pre-release only when it is named exactly
		}
		requirement = fmt.Sprintf("source  = %q\n        version = %q", install.Source, constraint)
	}
	fmt.Fprintf(w, `%s holdfast %s at
%s

Add this to your configuration and run init, with -upgrade to move a project to this version:

  terraform {
    required_providers {
      holdfast = {
        %s
      }
    }
  }
`, outcome, pkg.Version, printable(pkg.Path), requirement)
}

// findObstacles returns each block that hides the mirror from one of the tools. A file that cannot be read is only a
// warning, as it is in Terraform and OpenTofu.
func findObstacles(stderr io.Writer, mirror install.Mirror, tools ...install.Tool) []*install.Obstacle {
	var found []*install.Obstacle
	var warned string
	for _, tool := range tools {
		obstacle, err := mirror.Obstacle(tool)
		if err != nil && err.Error() != warned {
			warned = err.Error()
			warn(stderr, withHint(err, "Terraform and OpenTofu need it readable, as HCL or JSON in UTF-8 without a byte order mark"))
		}
		if obstacle != nil && !slices.ContainsFunc(found, func(o *install.Obstacle) bool { return o.File == obstacle.File }) {
			found = append(found, obstacle)
		}
	}
	return found
}
