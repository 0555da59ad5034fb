//go:build unix

package keyfile_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/keyfile"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

// samples gives a key to each awkward or extra text that has none of the characters.
func samples(without string, extra ...string) texts {
	in := texts{}
	for _, text := range append(extra, awkward...) {
		if !strings.ContainsAny(text, without) {
			in[fmt.Sprint("K", len(in))] = text
		}
	}
	return in
}

// folderWith makes a folder that holds one file.
func folderWith(t *testing.T, name string, content []byte) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func run(t *testing.T, dir, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env, command.Stderr = dir, testenv.Environ(t), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return output
}

func fromJSON(t *testing.T, output []byte) (got texts) {
	t.Helper()
	if err := json.Unmarshal(output, &got); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestShellsRead(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"sh", "bash"} {
		for f, load := range map[keyfile.Format]string{keyfile.Shell: `eval "$(cat file)"`, keyfile.Dotenv: "set -a; . ./file"} {
			t.Run(shell+"/"+string(f), func(t *testing.T) {
				if _, err := exec.LookPath(shell); err != nil {
					t.Skip(err)
				}
				want := samples("")
				if f == keyfile.Shell {
					want = samples("", "\xff\xc3'\x81")
				}
				dir := folderWith(t, "file", encode(t, f, want))
				got := texts{}
				for pair := range strings.SplitSeq(string(run(t, dir, shell, "-ec", load+"; env -0")), "\x00") {
					name, text, _ := strings.Cut(pair, "=")
					if _, ok := want[name]; ok {
						got[name] = text
					}
				}
				if f == keyfile.Dotenv {
					for name, text := range want {
						want[name] = strings.ReplaceAll(text, "\r", `\r`) // the one escape that a shell lacks
					}
				}
				same(t, got, want)
				if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
					t.Error("a value ran as a command")
				}
			})
		}
	}
}

func TestPythonReads(t *testing.T) {
	t.Parallel()
	keyed := samples("", "\x00")
	for _, text := range awkward[1:] {
		keyed[text] = text
	}
	plain := samples("")
	for name, text := range plain {
		// What python-dotenv is documented to misread, in file-formats.md.
		double := strings.ContainsAny(text, "'\r") || strings.HasSuffix(text, `\`)
		if double && strings.ContainsAny(text, "$`") || !double && strings.Contains(text, `\\`) {
			delete(plain, name)
		}
	}
	for _, c := range []struct {
		format       keyfile.Format
		module, load string
		want         texts
	}{
		{keyfile.JSON, "json", "json.load(file)", keyed},
		{keyfile.YAML, "yaml", "yaml.safe_load(file)", keyed},
		{keyfile.YAML, "ruamel.yaml", "ruamel.yaml.YAML(typ='safe', pure=True).load(file)", keyed},
		{keyfile.Dotenv, "dotenv", "dotenv.dotenv_values(stream=file, interpolate=False)", plain},
	} {
		t.Run(c.module, func(t *testing.T) {
			script := fmt.Sprintf("import json, %s; file = open('file', encoding='utf-8'); print(json.dumps(%s))", c.module, c.load)
			dir := folderWith(t, "file", encode(t, c.format, c.want))
			same(t, fromJSON(t, run(t, dir, testenv.Python.Path(t), "-c", script)), c.want)
		})
	}
}

func TestTerraformReads(t *testing.T) {
	t.Parallel()
	for _, tool := range []testenv.Peer{testenv.Terraform, testenv.OpenTofu} {
		t.Run(filepath.Base(string(tool)), func(t *testing.T) {
			in, want := samples("", "\x00"), samples("", "\x00")
			for key, name := range map[string]string{"db/Pass-word": "db_Pass-word", "2fa": "_2fa", "-a": "_-a", "for": "for", "null": "null"} {
				in[key], want[name] = key, key
			}
			var config, members strings.Builder
			for name := range want {
				fmt.Fprintf(&config, "variable %q {}\n", name)
				fmt.Fprintf(&members, "%q = var.%[1]s\n", name)
			}
			fmt.Fprintf(&config, "output \"all\" {\nvalue = {\n%s}\n}\n", &members)
			dir := folderWith(t, "main.tf", []byte(config.String()))
			vars := filepath.Join(folderWith(t, "a.tfvars", encode(t, keyfile.TFVars, in)), "a.tfvars")
			run(t, dir, tool.Path(t), "apply", "-auto-approve", "-input=false", "-var-file="+vars)
			same(t, fromJSON(t, run(t, dir, tool.Path(t), "output", "-json", "all")), want)
		})
	}
}

// TestDockerRules reads the file as docker documents it: by lines of limited length, with all that
// follows the first = taken as it is.
func TestDockerRules(t *testing.T) {
	want := samples("\r\n")
	want["LONG"] = strings.Repeat("x", bufio.MaxScanTokenSize-len("LONG=\n"))
	got := texts{}
	for lines := bufio.NewScanner(bytes.NewReader(encode(t, keyfile.Docker, want))); lines.Scan(); {
		name, text, _ := strings.Cut(lines.Text(), "=")
		got[name] = text
	}
	same(t, got, want)
}
