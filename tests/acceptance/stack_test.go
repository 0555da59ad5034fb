package acceptance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

const requirement = `terraform {
  required_providers {
    holdfast = { source = "holdfast.internal/holdfast/holdfast" }
  }
}
`

// stack is a folder with a configuration and its state.
type stack struct {
	t         *testing.T
	tool, dir string
	env       []string
	// needsInit is set for a stack that has modules or other providers, until init has run.
	needsInit bool
}

func newStack(t *testing.T, tool string, env ...string) *stack {
	// Tests use the same names, and must not wait for each other's locks.
	tmp, err := os.MkdirTemp("", "tmp") //nolint:usetesting // t.TempDir is too long for a plugin's socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(tmp) })
	base := append(testenv.Environ(t), "TMPDIR="+tmp, "TF_CLI_CONFIG_FILE="+build.cliConfig, "TF_INPUT=0", "TF_IN_AUTOMATION=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"TF_DISABLE_PLUGIN_TLS=1", "GOGC=400") // these two only save time
	return &stack{t: t, tool: tool, dir: t.TempDir(), env: append(base, env...)}
}

// another returns an empty stack in the same environment.
func (s *stack) another() *stack {
	return &stack{t: s.t, tool: s.tool, dir: s.t.TempDir(), env: slices.Clone(s.env)}
}

func (s *stack) setenv(variables ...string) { s.env = append(s.env, variables...) }

// with replaces the configuration.
func (s *stack) with(blocks ...string) *stack {
	s.write("main.tf", requirement+strings.Join(blocks, "\n"))
	return s
}

func (s *stack) write(name, content string) {
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stack) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

// output is what a command printed.
type output struct {
	t    *testing.T
	text string
}

func (o output) contains(phrase string) bool {
	return strings.Contains(strings.Join(strings.Fields(o.text), " "), phrase)
}

// says checks for phrases, however the lines are wrapped.
func (o output) says(phrases ...string) output {
	o.t.Helper()
	for _, phrase := range phrases {
		if !o.contains(phrase) {
			o.t.Errorf("no %q in:\n%s", phrase, o.text)
		}
	}
	return o
}

func (o output) omits(phrases ...string) output {
	o.t.Helper()
	for _, phrase := range phrases {
		if o.contains(phrase) {
			o.t.Errorf("%q is in:\n%s", phrase, o.text)
		}
	}
	return o
}

var overridesWarning = regexp.MustCompile(`(?s)Warning: Provider development overrides are in effect.*?published\s+releases\.`)

func (s *stack) exec(program string, args ...string) (output, error) {
	command := exec.CommandContext(s.t.Context(), program, args...)
	command.Dir, command.Env = s.dir, s.env
	text, err := command.CombinedOutput()
	return output{s.t, overridesWarning.ReplaceAllString(string(text), "")}, err
}

func (s *stack) try(verb string, args ...string) (output, error) {
	s.t.Helper()
	if s.needsInit {
		s.needsInit = false
		s.run("init")
	}
	flags := []string{verb, "-no-color"}
	switch verb {
	case "state":
		flags = flags[:1]
	case "apply", "destroy":
		flags = append(flags, "-auto-approve")
	}
	return s.exec(s.tool, append(flags, args...)...)
}

func (s *stack) run(verb string, args ...string) output {
	s.t.Helper()
	out, err := s.try(verb, args...)
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s", verb, args, err, out.text)
	}
	return out
}

func (s *stack) fails(verb string, args ...string) output {
	s.t.Helper()
	out, err := s.try(verb, args...)
	if err == nil {
		s.t.Fatalf("%s %v did not fail:\n%s", verb, args, out.text)
	}
	return out.omits("panic:", "Plugin did not respond")
}

// apply applies, and checks that the next plan is empty.
func (s *stack) apply(args ...string) output {
	s.t.Helper()
	out := s.run("apply", args...)
	s.settled()
	return out
}

// settled checks that there is nothing to do.
func (s *stack) settled() output {
	s.t.Helper()
	return s.run("plan", "-detailed-exitcode")
}

const planFile = "saved.tfplan"

// changes are a plan's changes, by address.
type changes map[string]*tfjson.Change

// plan saves a plan as planFile.
func (s *stack) plan() changes {
	s.t.Helper()
	s.run("plan", "-out="+planFile)
	var plan tfjson.Plan
	if err := json.Unmarshal([]byte(s.run("show", "-json", planFile).text), &plan); err != nil {
		s.t.Fatal(err)
	}
	planned := changes{}
	for _, change := range plan.ResourceChanges {
		planned[change.Address] = change.Change
	}
	return planned
}

func (c changes) action(address string) string {
	return strings.Trim(fmt.Sprint(c[address].Actions), "[]")
}

func (c changes) unknown(address, attribute string) bool {
	return c[address].AfterUnknown.(map[string]any)[attribute] == true
}

// attribute returns an attribute of a resource in state, as JSON without quotes.
func (s *stack) attribute(address, name string) string {
	s.t.Helper()
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes map[string]json.RawMessage }
		}
	}
	if err := json.Unmarshal([]byte(s.read("terraform.tfstate")), &state); err != nil {
		s.t.Fatal(err)
	}
	for _, resource := range state.Resources {
		if resource.Type+"."+resource.Name == address && len(resource.Instances) > 0 {
			var compact bytes.Buffer
			_ = json.Compact(&compact, resource.Instances[0].Attributes[name])
			return strings.Trim(compact.String(), `"`)
		}
	}
	return absent
}

// absent is any attribute of a resource that is not in state.
const absent = "(not in state)"

// deferred returns a resource whose output has this value, but is unknown in any plan where the round
// has changed.
func deferred(label, value string, round int) string {
	return block(fmt.Sprintf(`resource "terraform_data" %q`, label), "input = "+value, fmt.Sprintf("triggers_replace = %d", round))
}
