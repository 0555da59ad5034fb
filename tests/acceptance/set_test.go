package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

const setAddress = "holdfast_secret_set.app"

// member returns the name of a key of the set that b.set declares.
func (b backend) member(key string) string { return b.folder + key }

func (b backend) location() string { return fmt.Sprintf("location = %q", b.prefix+b.member("")) }

func (b backend) set(lines ...string) string {
	return block(`resource "holdfast_secret_set" "app"`, append(lines, b.location())...)
}

// changing returns the keys whose version a plan shows as unknown.
func (c changes) changing() string {
	versions, _ := c[setAddress].AfterUnknown.(map[string]any)["versions"].(map[string]any)
	return strings.Join(slices.Sorted(maps.Keys(versions)), " ")
}

func TestSetChangesKeyByKey(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.set(`values = { a = "1", b = "1", gone = "1" }`, `values_wo = { c = "wo-secret", d = "1" }`, `tags = { team = "x" }`)).apply().omits("Warning")
		planned := w.with(w.set(`values = { a = "2", b = "1", new = "1" }`, `values_wo = { c = "wo-secret", d = "2" }`, `tags = { team = "x" }`)).plan()
		equal(t, "changing keys", planned.changing(), "a d new")
		w.other.Put(w.member("c"), "theirs") // after the plan, so it waits for the next
		w.run("apply", planFile)
		w.holds(w.member("c"), "theirs", 2)
		w.lacks(w.member("gone"))

		w.other.Put(w.member("a"), "theirs")
		w.other.Tag(w.member("b"), "team", "changed")
		w.other.Delete(w.member("new"))
		equal(t, "drifted keys", w.plan().changing(), "a b c new")
		w.apply(planFile)
		w.holds(w.member("a"), "2", 4)
		w.holds(w.member("b"), "1", 1)
		w.holds(w.member("c"), "wo-secret", 3)
		w.holds(w.member("d"), "2", 2)

		// New tags write no version, and neither does a switch of form.
		planned = w.with(w.set(`values = { a = "2", b = "1", new = "1" }`, `values_wo = { c = "wo-secret", d = "2" }`, `tags = { env = "y" }`)).plan()
		equal(t, "changing keys", planned.changing(), "")
		w.apply(planFile)
		w.with(w.set(`values = { d = "2", b = null }`, `values_wo = { a = "2", c = "wo-secret" }`, `tags = { env = "y" }`)).apply()
		for key, versions := range map[string]int{"a": 4, "b": 1, "c": 3, "d": 2} {
			equal(t, key, w.other.Look(w.member(key)).Versions, versions)
			w.tagged(w.member(key), map[string]string{"env": "y"})
		}
		output{t, w.read("terraform.tfstate") + w.read("terraform.tfstate.backup")}.omits("wo-secret")
		w.run("destroy")
		w.lacks(w.member("a"))
	})
}

func TestSetSettings(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		setting, values := w.shared, `values = { a = "1" }`
		if setting.argument == "" {
			t.Skip("the store has no setting that a set can give")
		}
		if w.insecure {
			values += "\n" + `insecure_values = { "deep/b" = "1" }`
		}
		w.with(w.set(values, fmt.Sprintf("%s = %q", setting.argument, setting.value))).apply()
		equal(t, setting.argument, w.holds(w.member("a"), "1", 1).Settings[setting.stored], setting.value)
		w.with(w.set(values)).apply()
		equal(t, setting.argument+" cleared", w.holds(w.member("a"), "1", setting.versions).Settings[setting.stored] != setting.value, true)
		if w.insecure {
			equal(t, "type", w.holds(w.member("deep/b"), "1", 1).Settings["type"], "String")
		}
	})
}

func TestSetWithUnknownArguments(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		for round, values := range []string{`{ a = "1" }`, `{ a = "1" }`, `{ a = "1", b = "1" }`} {
			w.with(deferred("later", fmt.Sprintf("{ %s, values = %s }", w.location(), values), round), block(`resource "holdfast_secret_set" "app"`,
				"location = terraform_data.later.output.location", "values = terraform_data.later.output.values", protect)).apply()
			w.holds(w.member("a"), "1", 1)
		}
		w.holds(w.member("b"), "1", 1)
		w.with(block(`resource "holdfast_secret_set" "app"`, fmt.Sprintf("location = %q", w.prefix+w.member("moved")), `values = { a = "1" }`)).apply().says("must be replaced")
		w.lacks(w.member("a"))
	})
}

func TestSetKeepsWhatItIsNotShown(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		const ignored = "lifecycle { ignore_changes = [values_wo] }"
		w.with(w.set(`values_wo = { a = "placeholder" }`, ignored)).apply()
		w.other.Put(w.member("a"), "live")
		w.with(w.set(`values_wo = { a = "placeholder" }`, ignored, `tags = { a = "1" }`)).apply()
		w.holds(w.member("a"), "live", 2)

		for counter, want := range []string{"1", "2"} {
			w.with(w.set(`values_wo = { a = "`+want+`" }`, fmt.Sprint("values_wo_version = ", counter+1))).apply()
			w.with(w.set(`values_wo = { a = "not written" }`, fmt.Sprint("values_wo_version = ", counter+1))).settled()
			w.holds(w.member("a"), want, counter+3)
		}
		w.with(w.set("values = { a = null }")).apply()
		w.holds(w.member("a"), "2", 4)
		w.with(w.set("values_wo = {}")).apply()
		w.lacks(w.member("a"))
	})
}

func TestSetChecksEveryKeyBeforeWritingAny(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.other.Put(w.member("z"), "theirs")
		w.with(w.set(`values = { a = "1", z = "1" }`)).fails("apply").says("already exists, so no key was written")
		w.lacks(w.member("a"))
		equal(t, "state", w.attribute(setAddress, "id"), absent)

		w.with(w.set(`values = { a = "1" }`, `values_wo = { a = "1" }`)).fails("plan").says(`"a" is in both values and values_wo`)
		w.with(w.set(`values = { "` + w.badKey + `" = "1" }`)).fails("plan").says(`the key "` + w.badKey + `"`)
		w.with(w.set(`values = { a = ` + long(w.tooLong, "x") + ` }`)).fails("plan").says(fmt.Sprintf("a: the value has %d bytes", w.tooLong))
		w.with(block(`resource "holdfast_secret_set" "app"`, `location = "keyvault:my-vault"`, `values = { db = "1", DB = "2" }`, `prune = "always"`, `tier = "Advanced"`)).
			fails("plan").says(`"DB" and "db" are one secret`, "is a whole store", "has no tier")
	})
}

func TestFailedApplyOfASetLosesNothingAndIsFinished(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		refuseThird := func() {
			var writes atomic.Int32
			w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
				if w.puts.has(call) && writes.Add(1) == 3 {
					return w.denial
				}
				return nil
			})
		}
		config := func(value string, keys ...string) *stack {
			return w.with(w.set(fmt.Sprintf(`values_wo = { for key in split(" ", %q) : key => %q }`, strings.Join(keys, " "), value), "values_wo_version = "+value, adopt, `prune = "on_destroy"`))
		}
		w.other.Put(w.member("found"), "theirs")
		w.other.Put(w.member("unlisted"), "theirs")
		refuseThird()
		config("1", "found", "a", "b", "c", "d").fails("apply").says("not authorized")
		w.apply()
		w.holds(w.member("found"), "theirs", 1)
		w.holds(w.member("unlisted"), "theirs", 1)

		refuseThird()
		config("2", "found", "a", "b", "c").fails("apply").says("not authorized")
		w.holds(w.member("d"), "1", 1) // nothing is removed until everything is written
		w.apply()
		for _, key := range []string{"found", "a", "b", "c"} {
			equal(t, key, w.other.Look(w.member(key)).Versions, 2)
		}
	})
}

func TestInterruptedApplyOfASetIsFinished(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		const count = 150
		for round := range 2 { // a create, then an update
			w.with(w.set(fmt.Sprintf(`values = { for i in range(%d) : "k${i}" => "%d" }`, count, round))).plan()
			apply := exec.CommandContext(t.Context(), w.tool, "apply", "-no-color", planFile)
			apply.Dir, apply.Env = w.dir, w.env
			var writes atomic.Int32
			started := make(chan struct{})
			w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
				if !w.puts.has(call) {
					return nil
				}
				n := writes.Add(1)
				if <-started; n == 20 {
					_ = apply.Process.Signal(os.Interrupt)
				}
				if n >= 20 {
					return &cloud.Reply{Status: http.StatusServiceUnavailable}
				}
				return nil
			})
			if err := apply.Start(); err != nil {
				t.Fatal(err)
			}
			close(started)
			equal(t, "the apply was stopped", apply.Wait() != nil, true)
			w.cloud.Intercept(nil)
			w.apply()
			for i := range count {
				equal(t, "value", w.other.Look(w.member(fmt.Sprint("k", i))).Value, fmt.Sprint(round))
			}
		}
	})
}

func TestThrowawayEnvironmentLeavesNothingBehind(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.set(`values = { a = "seed" }`, keep, `prune = "on_destroy"`)).apply()
		w.other.Put(w.member("a"), "edited")
		w.other.Put(w.member("added"), "v")
		w.other.Put("elsewhere", "v")
		w.another().with(w.labelled("held", w.member("held"), `value = "v"`)).run("apply")
		w.apply()
		w.holds(w.member("a"), "edited", 2)
		equal(t, "unlisted", w.attribute(setAddress, "unlisted"), `["added"]`)

		w.run("plan", "-destroy", "-out="+planFile).says("will be pruned", "will be deleted: added.")
		w.other.Put(w.member("late"), "v")
		w.run("apply", planFile)
		w.lacks(w.member("a"))
		w.lacks(w.member("added"))
		for _, name := range []string{w.member("held"), w.member("late"), "elsewhere"} {
			w.holds(name, "v", 1)
		}
	})
}

func TestPruneAlwaysDeletesOnlyWhatAPlanShowed(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		for _, key := range []string{"stray", "listed", "claimed"} {
			w.other.Put(w.member(key), "v")
		}
		w.with(w.set(`values = { a = "1" }`, adopt, `prune = "always"`)).run("apply")
		w.holds(w.member("stray"), "v", 1)
		w.with(w.set(`values = { a = "1", listed = "v" }`, adopt, `prune = "always"`)).run("plan", "-out="+planFile).says("will be deleted: claimed, stray.")
		w.another().with(w.labelled("claimed", w.member("claimed"), adopt)).run("apply")
		w.apply(planFile)
		w.lacks(w.member("stray"))
		w.holds(w.member("listed"), "v", 1)
		w.holds(w.member("claimed"), "v", 1)
	})
}

func TestReadASet(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.other.Put(w.member("theirs"), "t")
		w.other.Put("elsewhere", "v")
		for round := range 2 {
			w.with(w.set(fmt.Sprintf(`values_wo = { for i in range(30) : "k${i}" => "%d" }`, round)),
				block(`ephemeral "holdfast_secret_set" "own"`, w.location(), "versions = "+setAddress+".versions"),
				w.secret("copy", `value_wo = "${length(ephemeral.holdfast_secret_set.own.values)} ${ephemeral.holdfast_secret_set.own.values.k29}"`),
				block(`data "holdfast_secret_set" "all"`, "location = "+setAddress+".location"),
				w.secret("count", `value = "${length(data.holdfast_secret_set.all.values)} ${data.holdfast_secret_set.all.values.theirs}"`)).apply()
			equal(t, "ephemeral", w.other.Look("copy").Value, fmt.Sprint("30 ", round))
			equal(t, "data source", w.other.Look("count").Value, "31 t")
		}
	})
}

func TestSetRefusesWhatWouldLoseAKey(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		const prune = `prune = "on_destroy"`
		w.with(w.set(`values = { a = "live" }`, prune)).run("apply")
		w.other.Put(w.member("x"), "theirs")
		w.with(w.set(`values = { a = "live", x = "placeholder" }`, prune, adopt, keep)).run("apply", "-replace="+setAddress)
		w.holds(w.member("x"), "theirs", 1)
		w.with(w.set(`values_wo = { a = "placeholder", x = "placeholder" }`, "lifecycle { ignore_changes = [values_wo] }")).fails("apply").says("ignore_changes hid the key", "Nothing was changed")
		w.with(w.set(`prune = "always"`, `on_destroy = "keep"`)).fails("plan").says("keep one of the two")
		w.with(block(`provider "holdfast"`, "holder_tags = false"), w.set(`values = { a = "live" }`, prune)).fails("plan").says("cannot go with holder_tags = false")
		w.with(deferred("later", "{}", 0), w.set("values = terraform_data.later.output")).run("plan").says("may lose keys that this plan cannot name")
		w.holds(w.member("a"), "live", 1)
		w.holds(w.member("x"), "theirs", 1)

		w.with(w.set(`values_wo = { a = "live" }`)).run("apply")
		w.with(block(`resource "holdfast_secret_set" "app"`, `location = "ssm:/moved"`)).fails("plan").says("the new name or location would delete")
	})
}

func TestRespelledKeyIsTheSameSecret(t *testing.T) {
	in(t, keyVault, func(_ *testing.T, w *world) {
		w.with(w.set(`values_wo = { db = "1" }`)).run("apply")
		w.with(w.set(`values = { DB = "1" }`)).apply()
		w.holds(w.member("db"), "1", 1)
	})
}
