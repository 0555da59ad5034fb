//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

// binDir holds the real executables: holdfast, a development build, and holdfast-release.
var binDir string

func TestMain(m *testing.M) {
	testscript.Main(withBinaries{m}, map[string]func(){"count-signals": countSignals})
}

type withBinaries struct{ *testing.M }

func (m withBinaries) Run() int {
	var err error
	if binDir, err = os.MkdirTemp("", "holdfast-bin-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	for name, version := range map[string]string{"holdfast": "", "holdfast-release": "1.2.3"} {
		build := exec.Command("go", "build", "-ldflags", "-s -X main.version="+version, "-o", filepath.Join(binDir, name), ".")
		if output, err := build.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "go build: %v\n%s", err, output)
			return 1
		}
	}
	return m.M.Run()
}

// environ is an empty home with holdfast and the peers on PATH. $OUTSIDE is a loopback listener that
// stands for the rest of the world: it is the proxy for every other host, and a call to it fails the test.
func environ(t testing.TB) []string {
	t.Helper()
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a call went outside: %s %s", r.Method, r.RequestURI)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(outside.Close)
	path := []string{binDir, filepath.Join(testenv.Root(), ".peers", "main", "bin"), os.Getenv("PATH")}
	return append(testenv.Environ(t),
		"PATH="+strings.Join(path, ":"),
		"OUTSIDE="+outside.URL, "HTTP_PROXY="+outside.URL, "HTTPS_PROXY="+outside.URL,
		"TF_CLI_ARGS=-no-color",
	)
}

var peers = map[string]testenv.Peer{"terraform": testenv.Terraform, "tofu": testenv.OpenTofu, "aws": testenv.AWSCLI, "openssl": testenv.OpenSSL}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			env.Vars = append(env.Vars, environ(t)...)
			// $WORK is too long for a plugin's socket.
			tmp, err := os.MkdirTemp("", "tmp") //nolint:usetesting // so is t.TempDir
			env.Defer(func() { _ = os.RemoveAll(tmp) })
			env.Setenv("TMPDIR", tmp)
			env.Setenv("BIN", binDir)
			env.Values[testKey{}] = t
			env.Values[cloudKey{}] = sync.OnceValue(func() *cloud.Cloud { return cloud.Start(t) })
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// need PEER... skips the script where a peer is not installed.
			"need": func(ts *testscript.TestScript, _ bool, names []string) {
				for _, name := range names {
					peers[name].Path(ts.Value(testKey{}).(testing.TB))
				}
			},
			"cloud":  cloudCommand,
			"status": statusCommand,
			// expand FROM TO copies a file, replacing the environment variables in it.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
		},
	})
}

type testKey struct{}
