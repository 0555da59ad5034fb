//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var tools = []string{"terraform", "tofu"}

// sandbox is a working folder and an environment, for tests that run one program after another.
type sandbox struct {
	t   *testing.T
	dir string
	env []string
}

// newSandbox starts with an empty folder and an empty home.
func newSandbox(t *testing.T) sandbox { return sandbox{t, t.TempDir(), environ(t)} }

// run returns the standard output of a program on the sandbox's PATH, which must succeed.
func (s sandbox) run(command ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	program := exec.CommandContext(s.t.Context(), "env", command...)
	program.Dir, program.Env, program.Stderr = s.dir, s.env, &stderr
	stdout, err := program.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// says runs a program whose output must have the text.
func (s sandbox) says(text string, command ...string) {
	s.t.Helper()
	if output := s.run(command...); !strings.Contains(output, text) {
		s.t.Fatalf("%s does not say %q:\n%s", strings.Join(command, " "), text, output)
	}
}

func (s sandbox) shell(script string) {
	s.t.Helper()
	s.run("sh", "-ec", script)
}

func (s sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s sandbox) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s sandbox) read(path string) string {
	s.t.Helper()
	data, err := os.ReadFile(path)
	s.check(err)
	return string(data)
}

func (s sandbox) write(path, text string) {
	s.t.Helper()
	s.check(os.WriteFile(path, []byte(text), 0o600))
}

func (s sandbox) writeZip(path string, files fs.FS) {
	s.t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	s.check(archive.AddFS(files))
	s.check(archive.Close())
	s.write(path, packed.String())
}

func (s sandbox) unzip(path, folder string) {
	s.t.Helper()
	archive, err := zip.OpenReader(path)
	s.check(err)
	defer archive.Close()
	s.check(os.CopyFS(folder, archive))
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}
