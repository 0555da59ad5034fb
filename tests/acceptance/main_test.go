package acceptance

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/install"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

// build is the executable under test, and a CLI configuration whose only source of providers has it.
var build struct{ dir, executable, cliConfig string }

// racyConfig is that of a provider with the race detector, which is slow to start.
var racyConfig = sync.OnceValues(func() (string, error) {
	_, cliConfig, err := mirror(filepath.Join(build.dir, "race"), "-race")
	return cliConfig, err
})

// detectRaces is for tests of concurrency.
func (s *stack) detectRaces() {
	s.t.Helper()
	cliConfig, err := racyConfig()
	if err != nil {
		s.t.Fatal(err)
	}
	s.setenv("TF_CLI_CONFIG_FILE=" + cliConfig)
}

func TestMain(m *testing.M) { os.Exit(withBuild(m)) }

func withBuild(m *testing.M) int {
	dir, err := os.MkdirTemp("", "holdfast-acceptance-")
	if err == nil {
		defer os.RemoveAll(dir)
		build.dir = dir
		build.executable, build.cliConfig, err = mirror(filepath.Join(dir, "plain"), "-race=false")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// mirror builds the provider into dir. The CLI configuration runs it where it is, which needs no init and halves the
// time of a command. The folder "plugins" has it too, for the tests that install providers.
func mirror(dir, race string) (executable, cliConfig string, err error) {
	executable, cliConfig = filepath.Join(dir, "holdfast"), filepath.Join(dir, "cli.tfrc")
	compile := exec.Command("go", "build", race, "-ldflags=-s", "-o", executable, "./cmd/holdfast")
	compile.Dir = testenv.Root()
	if output, err := compile.CombinedOutput(); err != nil {
		return "", "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	if _, err := install.Mirror(filepath.Join(dir, "plugins")).Install(executable, ""); err != nil {
		return "", "", err
	}
	sources := block("provider_installation", block("dev_overrides", fmt.Sprintf("%q = %q", install.Source, dir)), block("filesystem_mirror", fmt.Sprintf("path = %q", filepath.Join(dir, "plugins"))))
	return executable, cliConfig, errors.Join(os.Symlink(executable, filepath.Join(dir, "terraform-provider-holdfast")), os.WriteFile(cliConfig, []byte(sources), 0o600))
}
