package acceptance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv/cloud"
)

// unpack writes an archive's files below a folder of the stack. Those whose names begin with later/ are
// written, without that, by the function that it returns.
func (s *stack) unpack(archive, folder string) (later func()) {
	parsed, err := txtar.ParseFile(archive)
	if err != nil {
		s.t.Fatal(err)
	}
	write := func(wanted bool) {
		for _, f := range parsed.Files {
			if name, isLater := strings.CutPrefix(f.Name, "later/"); isLater == wanted {
				s.write(filepath.Join(folder, name), string(f.Data))
			}
		}
	}
	write(false)
	return func() { write(true) }
}

// withIncumbents lets the stack install hashicorp/aws and hashicorp/azurerm.
func (s *stack) withIncumbents() {
	s.write("cli.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n  filesystem_mirror { path = %q }\n}\n",
		filepath.Join(filepath.Dir(build.cliConfig), "plugins"), testenv.Incumbents.Path(s.t)))
	s.setenv("TF_CLI_CONFIG_FILE=" + filepath.Join(s.dir, "cli.tfrc"))
}

// TestMigrate follows the guide, on a configuration that the real hashicorp/aws has applied.
func TestMigrate(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		page, readErr := os.ReadFile(filepath.Join(testenv.Root(), "docs", "guides", "migrating.md"))
		dev, devErr := devenv.NewEnvironment(t.TempDir(), w.cloud.Connection)
		tools := t.TempDir()
		if err := errors.Join(readErr, devErr, os.Symlink(w.tool, filepath.Join(tools, "terraform")), os.Symlink(build.executable, filepath.Join(tools, "holdfast"))); err != nil {
			t.Fatal(err)
		}
		guide := map[string]string{}
		for _, match := range codeBlock.FindAllStringSubmatch(string(page), -1) {
			guide[match[1]] += match[2]
		}
		w.env = dev.Apply(append(w.env, "PATH="+tools+":"+os.Getenv("PATH"), "TF_CLI_ARGS=-no-color"))
		w.withIncumbents()
		w.write("main.tf", guide["terraform"])
		later := w.unpack("testdata/migrate.txtar", ".")

		home, west := w.cloud.SSM("eu-west-1"), w.cloud.SSM("us-west-2")
		for _, name := range []string{"/outside/a", "/outside/deep/b", "/imported"} {
			home.Put(name, "imported")
		}
		w.run("apply")
		home.Put("/app/api-key", "the real key")
		west.Put("/frozen", "set by hand")
		home.Tag("/each/a", "scanned", "yes")

		secrets := map[string]cloud.Outsider{"/frozen": west, "/counted": west, "/west/leaf": west}
		for _, name := range []string{"/app/api-key", "/each/a", "/each/b", "/live", "/imported", "/renamed", "/home/leaf", "/moves"} {
			secrets[name] = home
		}
		look := func() (state string, marks int) {
			all := map[string]*cloud.Seen{}
			for name, store := range secrets {
				all[name] = store.Look(name)
				tags := len(all[name].Tags)
				maps.DeleteFunc(all[name].Tags, func(key, _ string) bool { return strings.HasPrefix(key, mark) })
				marks += tags - len(all[name].Tags)
			}
			text, _ := json.Marshal(all)
			return string(text), marks
		}
		before, _ := look()

		later()
		out, err := w.exec("sh", "-ec", guide["shell"])
		if err != nil {
			t.Fatalf("%v\n%s", err, out.text)
		}
		if !strings.Contains(out.text, guide["diff"]) {
			t.Errorf("the guide's diff is not in:\n%s", out.text)
		}
		out.says("aws_ssm_parameter.stays stays", fmt.Sprintf("Plan: 0 to add, %d to change, 0 to destroy", len(secrets))).omits("Changes to Outputs")
		after, marks := look()
		equal(t, "the store", after, before)
		equal(t, "marks", marks, len(secrets))
		w.settled().omits("Warning")
	})
}

// TestMigratedIsValid holds what the migration writes to the providers' real schemas, the sign-in settings
// included.
func TestMigratedIsValid(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"signin", "modules"} {
		s := newStack(t, testenv.Terraform.Path(t))
		s.withIncumbents()
		s.unpack(filepath.Join("..", "migrate", "testdata", name+".txtar"), ".")
		if out, err := s.exec(build.executable, "migrate", ".", "--write"); err != nil || out.contains("not translated") {
			t.Fatalf("%v\n%s", err, out.text)
		}
		s.run("validate").omits("Warning")
	}
}
