package acceptance

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os/exec"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/edits"
)

var editSequences = flag.Int("edit-sequences", 1, "how many sequences TestEdits plays for each store and tool")

// realTool is an edits.Tool on Terraform or OpenTofu.
type realTool struct{ *stack }

func (r realTool) Plan(config string, replace ...string) (text string, empty bool, _ error) {
	args := []string{"-detailed-exitcode", "-out=" + planFile}
	for _, address := range replace {
		args = append(args, "-replace="+address)
	}
	out, err := r.with(config).try("plan", args...)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == 2 {
		return out.text, false, nil
	}
	return out.text, err == nil, err
}

func (r realTool) Apply() (string, error) {
	out, err := r.try("apply", planFile)
	return out.text, err
}

func (r realTool) Taint(address string) { r.run("taint", address) }
func (r realTool) State() string        { return r.read("terraform.tfstate") }

// TestEdits plays a sample of the sequences that the provider's own tests play in process.
func TestEdits(t *testing.T) {
	t.Parallel()
	for name, b := range backends {
		t.Run(name, func(t *testing.T) {
			in(t, b, func(t *testing.T, w *world) {
				first := uint64(crc32.ChecksumIEEE([]byte(t.Name())) % 30)
				for seed := first; seed < first+uint64(*editSequences); seed++ {
					t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
						own := w.another()
						own.t = t
						t.Logf("%+v", edits.Play(t, realTool{own}, edits.StoreIn(w.cloud, name), seed, 8))
					})
				}
			})
		})
	}
}

// Each alias has a provider process of its own, and neither sees both halves of the rename.
func TestRenameAcrossAliasesIsRefused(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		providers := block(`provider "holdfast"`) + block(`provider "holdfast"`, `alias = "second"`)
		w.with(providers, w.labelled("old", "db", "generate = {}")).run("apply")
		value := w.other.Look("db").Value
		w.with(providers, w.labelled("new", "db", "generate = {}", "provider = holdfast.second")).fails("apply").says("and creates it again", "moved {")
		w.with(providers, w.labelled("new", "db", "generate = {}", "provider = holdfast.second"), block("moved", "from = "+w.ref("old"), "to = "+w.ref("new"))).apply()
		w.holds("db", value, 1)
	})
}

// A destroy first makes an ordinary plan, which a provider cannot tell from any other.
func TestDestroyAfterARefusedRename(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.labelled("old", "db", "generate = {}")).run("apply")
		w.with(w.labelled("new", "db", "generate = {}")).fails("destroy").says("run it with -refresh=false")
		w.run("destroy", "-refresh=false")
		w.lacks("db")
	})
}

func TestConflictingValuesAcrossAliasesAreRefused(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		providers := block(`provider "holdfast"`) + block(`provider "holdfast"`, `alias = "second"`)
		both := func(second string) *stack {
			return w.with(providers, w.labelled("one", "db", `value = "1"`, adopt), w.labelled("two", "db", "value_wo = "+second, adopt, "provider = holdfast.second"))
		}
		both(`"1"`).apply()
		both(`"2"`).fails("apply").says("two resources in this configuration give")
		w.holds("db", "1", 1)
	})
}

func TestARenameWithoutARefreshKeepsAValueFromOutside(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.labelled("old", "db", `value = "placeholder"`, keep)).run("apply")
		w.other.Put("db", "theirs")
		w.with(w.labelled("new", "db", `value = "placeholder"`, keep)).fails("apply", "-refresh=false").says("was written after the last refresh")
		w.holds("db", "theirs", 2)
		w.run("apply", "-refresh-only")
		w.run("destroy", "-refresh=false")
		w.lacks("db")
	})
}
