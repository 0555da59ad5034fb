//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

var (
	recordAs   = flag.String("record", "", "have TestStored record a new generation with this `name` first")
	recordWith = flag.String("record-with", "holdfast", "the `executable` that writes it")
)

// A generation is a folder of stacks. Each has a configuration, the state that one version of holdfast
// wrote for it, the files of the server that it wrote to, and the secrets that were there.
const (
	generations = "testdata/stored"
	nextStacks  = "testdata/stacks" // the configurations of the next generation

	stateFile    = "terraform.tfstate"
	serverFile   = "server.zip"
	contentsFile = "contents.json"
)

// contents is what a server holds, by address: every current value, and more of each secret named "value".
type contents struct {
	Values    map[string]string
	Histories map[string][]storedVersion
	Holders   map[string][]string
}

type storedVersion struct{ Version, Written, Value string }

// TestStored holds every later version to what earlier ones stored. When it fails, fix the product:
// a generation is never edited.
func TestStored(t *testing.T) {
	t.Parallel()
	if *recordAs != "" && !t.Run("record", record) {
		return
	}
	stacks, _ := filepath.Glob(generations + "/*/*")
	if len(stacks) == 0 {
		t.Fatal("there is no generation")
	}
	for _, folder := range stacks {
		for _, tool := range tools {
			t.Run(strings.TrimPrefix(folder, generations+"/")+"/"+tool, func(t *testing.T) {
				t.Parallel()
				peers[tool].Path(t)
				reopen(t, folder, tool)
			})
		}
	}
}

func TestEveryResourceTypeIsStored(t *testing.T) {
	s := newSandbox(t)
	var states string
	files, _ := filepath.Glob(generations + "/*/*/" + stateFile)
	for _, file := range files {
		states += s.read(file)
	}
	resources, err := os.ReadDir(filepath.Join(testenv.Root(), "examples", "resources"))
	s.check(err)
	for _, resource := range resources {
		if !strings.Contains(states, fmt.Sprintf(`"type": %q`, resource.Name())) {
			t.Errorf("no generation has a %s: add one to %s, and run `make record`", resource.Name(), nextStacks)
		}
	}
}

func reopen(t *testing.T, folder, tool string) {
	s := openStack(t, folder, "holdfast")
	recorded := decode[contents](t, s.read(filepath.Join(folder, contentsFile)))
	if found := s.contents(); !reflect.DeepEqual(found, recorded) {
		t.Errorf("the stores hold\n%q\nwant\n%q", found, recorded)
	}

	s.run(tool, "init")
	s.do(tool, "plan", "-out=plan")
	plan := decode[tfjson.Plan](t, s.run(tool, "show", "-json", "plan"))
	if len(plan.ResourceChanges) == 0 {
		t.Error("the plan covers no resource")
	}
	for _, planned := range plan.ResourceChanges {
		actions := planned.Change.Actions
		if tainted := isTainted(planned.Name); tainted && !actions.Replace() || !tainted && !actions.NoOp() {
			t.Errorf("%s plans %v", planned.Address, actions)
		}
	}

	s.do(tool, "apply", "-auto-approve", "-refresh-only")
	checkNothingIsLost(t, s.read(filepath.Join(folder, stateFile)), s.read(s.path(stateFile)))

	s.do(tool, "apply", "-auto-approve", "-var=revision=2")
	s.do(tool, "plan", "-detailed-exitcode", "-var=revision=2")
	want := recorded.Values
	for name, value := range want {
		want[name] = strings.ReplaceAll(value, "revision-1", "revision-2")
	}
	s.holds("after the update", want)

	s.do(tool, "destroy", "-auto-approve", "-var=revision=2")
	maps.DeleteFunc(want, func(_, value string) bool { return value != "theirs" })
	s.holds("after the destroy", want)
}

func isTainted(name string) bool { return strings.HasPrefix(name, "tainted") }

func record(t *testing.T) {
	testenv.Terraform.Path(t)
	target := filepath.Join(generations, *recordAs)
	if _, err := os.Stat(target); err == nil {
		t.Fatalf("%s exists, and a generation is never rewritten: choose another name", target)
	}
	draft := newSandbox(t)
	draft.check(os.CopyFS(draft.dir, os.DirFS(nextStacks)))
	folders, _ := filepath.Glob(draft.dir + "/*")
	for _, folder := range folders {
		s := openStack(t, folder, *recordWith)
		s.run("terraform", "init")
		// Leave the secrets that are to be adopted.
		s.do("terraform", "apply", "-auto-approve", "-var=seeding=true", "-target=module.theirs")
		s.do("terraform", "destroy", "-auto-approve", "-var=seeding=true")
		s.do("terraform", "apply", "-auto-approve", "-var=revision=0")
		s.do("terraform", "apply", "-auto-approve")
		s.do("terraform", "apply", "-auto-approve") // the guests see their owners' last write
		for address := range strings.FieldsSeq(s.run("terraform", "state", "list")) {
			if _, name, _ := strings.Cut(address, "."); isTainted(name) {
				s.run("terraform", "taint", address)
			}
		}
		s.write(filepath.Join(folder, stateFile), s.read(s.path(stateFile)))
		s.writeZip(filepath.Join(folder, serverFile), os.DirFS(s.path("server")))

		found, err := json.MarshalIndent(s.contents(), "", "  ")
		s.check(err)
		s.write(filepath.Join(folder, contentsFile), string(found)+"\n")
	}
	draft.check(os.CopyFS(target, os.DirFS(draft.dir)))
}

// stack is a working copy of a stack, whose server keeps its files in the folder `server`.
type stack struct {
	sandbox
	holdfast string
	vault    bool // it uses a real Vault in place of the dev server
}

func openStack(t *testing.T, folder, holdfast string) stack {
	s := stack{newSandbox(t), holdfast, filepath.Base(folder) == "vault"}
	s.env = append(s.env, "TZ=UTC") // stored times are compared as text
	s.check(os.CopyFS(s.dir, os.DirFS(folder)))
	if _, err := os.Stat(s.path(serverFile)); err == nil {
		s.unzip(s.path(serverFile), s.path("server"))
	}
	s.run(holdfast, "install")
	if s.vault {
		s.startVault()
	}
	return s
}

// startVault runs Vault on its own stored files, so that it is the very cluster that the state names.
func (s *stack) startVault() {
	port := testenv.FreePort(s.t)
	s.write(s.path("vault.hcl"), fmt.Sprintf(`
		disable_mlock = true
		storage "file" { path = "server/data" }
		listener "tcp" {
			address     = "127.0.0.1:%s"
			tls_disable = true
		}`, port))
	server := exec.Command(testenv.Vault.Path(s.t), "server", "-config=vault.hcl")
	server.Dir, server.Env = s.dir, s.env
	testenv.Serve(s.t, server, port)
	s.env = append(s.env, "VAULT_ADDR=http://127.0.0.1:"+port)

	keysFile := s.path("server/keys.json")
	_, err := os.Stat(keysFile)
	fresh := err != nil
	if fresh {
		s.write(keysFile, s.run("vault", "operator", "init", "-key-shares=1", "-key-threshold=1", "-format=json"))
	}
	keys := decode[struct {
		Unseal []string `json:"unseal_keys_hex"`
		Token  string   `json:"root_token"`
	}](s.t, s.read(keysFile))
	s.run("vault", "operator", "unseal", keys.Unseal[0])
	s.env = append(s.env, "VAULT_TOKEN="+keys.Token)
	if fresh {
		s.run("vault", "secrets", "enable", "-path=secret", "kv-v2")
	}
}

// do runs a command against the stack's server.
func (s stack) do(command ...string) string {
	s.t.Helper()
	if !s.vault {
		command = slices.Concat([]string{s.holdfast, "dev", "--data=server/dev.db", "--"}, command)
	}
	return s.run(command...)
}

func (s stack) locations() []string {
	return strings.Fields(s.read(s.path("locations")))
}

func (s stack) contents() contents {
	s.t.Helper()
	found := contents{s.values(), map[string][]storedVersion{}, map[string][]string{}}
	for _, location := range s.locations() {
		address := location + "/value"
		found.Histories[address] = decode[[]storedVersion](s.t, s.do("holdfast", "history", address, "--values", "--json"))
		found.Holders[address] = holderRow.FindAllString(s.do("holdfast", "holders", address), -1)
	}
	return found
}

var holderRow = regexp.MustCompile(`\w+ +(owner|guest)`)

func (s stack) values() map[string]string {
	s.t.Helper()
	all := map[string]string{}
	for _, location := range s.locations() {
		for key, value := range decode[map[string]string](s.t, s.do("holdfast", "export", location, "--format=json")) {
			all[location+"/"+key] = value
		}
	}
	return all
}

func (s stack) holds(when string, want map[string]string) {
	s.t.Helper()
	if got := s.values(); !maps.Equal(got, want) {
		s.t.Errorf("%s, the stores hold\n%q\nwant\n%q", when, got, want)
	}
}
