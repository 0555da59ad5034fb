package acceptance

import (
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

func mirror(dir, race string) (executable, cliConfig string, err error) {
	executable, cliConfig = filepath.Join(dir, "holdfast"), filepath.Join(dir, "cli.tfrc")
	compile := exec.Command("go", "build", race, "-ldflags=-s", "-o", executable, "./cmd/holdfast")
	compile.Dir = testenv.Root()
	if output, err := compile.CombinedOutput(); err != nil {
		return "", "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	plugins := filepath.Join(dir, "plugins")
	if _, err := install.Mirror(plugins).Install(executable, ""); err != nil {
		return "", "", err
	}
	return executable, cliConfig, os.WriteFile(cliConfig, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", plugins), 0o600)
}
