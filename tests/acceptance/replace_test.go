package acceptance

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func TestForcedReplacementThatWouldLoseAValueIsRefused(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		key := func(n int) *stack {
			return w.with(w.secret("db", fmt.Sprintf(`value_wo = "key-%d"`, n), fmt.Sprint("value_wo_version = ", n), adopt, createFirst))
		}
		key(1).run("apply")
		key(2).fails("apply", "-replace="+w.ref("db")).says("the new one is never stored", "A new value is an update")
		w.apply()
		w.apply("-replace=" + w.ref("db"))
		w.holds("db", "key-2", 2)

		w.with(w.secret("db")).apply("-replace=" + w.ref("db"))
		w.holds("db", "key-2", 2)
	})
}

func TestDestroyWarnsOnlyWhenTheValueReallyGoes(t *testing.T) {
	const warning = "a value that the configuration cannot reproduce"
	everywhere(t, func(_ *testing.T, w *world) {
		w.with(w.secret("db", "generate = {}"), w.labelled("second", "db", adopt, "depends_on = ["+w.ref("db")+"]")).run("apply")
		w.run("plan", "-destroy").says(warning)
		w.with().run("plan").says(warning)
		w.another().with(w.secret("db", adopt)).run("apply")
		w.run("plan").omits(warning)
		w.run("plan", "-destroy").omits(warning)
	})
}

// failOnceMarked lets a call with a mark take effect, and then reports that it failed.
func (w *world) failOnceMarked() {
	var failed atomic.Bool
	w.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
		if !strings.Contains(call.Body, mark) || w.puts.has(call) || failed.Swap(true) {
			return nil
		}
		serve()
		return w.invalid("it failed")
	})
}

func TestFailedAdoptionNeverCostsTheSecret(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		owner := w.another().with(w.secret("db", `value = "theirs"`))
		owner.run("apply")
		w.failOnceMarked()
		w.with(w.secret("db", adopt, keep, `value = "ours"`, `on_destroy = "delete"`)).fails("apply")
		owner.run("destroy")
		w.heldBy("db", "owner")
		w.apply().says("is tainted")
		w.holds("db", "theirs", 1)
		w.heldBy("db", "owner")
	})
}

func TestFailedRecoveryNeverCostsTheSecret(t *testing.T) {
	in(t, keyVault, func(_ *testing.T, w *world) {
		w.other.Put("db", "theirs")
		w.other.Delete("db")
		w.failOnceMarked()
		w.with(w.secret("db", adopt, keep, `value = "ours"`, `on_destroy = "purge"`)).fails("apply")
		w.apply().says("is tainted")
		w.holds("db", "theirs", 1)
	})
}

func TestLeavingTheAdvancedTierAsTheRefusalSays(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`, `tier = "Advanced"`)).run("apply")
		w.with(w.secret("db", `value = "v"`, `tier = "Standard"`)).fails("plan").says("destroy -refresh=false -target=")
		w.run("destroy", "-refresh=false", "-target="+w.ref("db"))
		w.apply()
		equal(t, "tier", w.holds("db", "v", 1).Settings["tier"], "Standard")
	})
}

func TestReplacementsEndWithTheSecretAlive(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "key-1"`, createFirst)).run("apply")
		w.with(w.secret("db", `value = "key-2"`, createFirst)).apply().says("updated in-place")
		w.with(w.secret("db", `value = "key-3"`, createFirst)).fails("apply", "-replace="+w.ref("db")).says("already exists")
		w.holds("db", "key-2", 2)

		w.with(w.secret("db", `value = "key-3"`, createFirst, adopt)).apply("-replace=" + w.ref("db"))
		w.run("taint", w.ref("db"))
		w.apply().says("1 added, 0 changed, 1 destroyed")
		w.holds("db", "key-3", 3)
		w.heldBy("db", "owner")

		for _, mode := range []string{"", adopt} {
			w.with(w.secret("db", `value = "key-4"`, mode)).apply("-replace=" + w.ref("db"))
			equal(t, "value", w.other.Look("db").Value, "key-4")
		}
		w.run("destroy")
		w.lacks("db")
	})
}

// Core gives the destroy of a tainted instance no private state.
func TestTaintReplacesWhatItOwnsAndLeavesTheRest(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		for _, marks := range []string{"true", "false"} {
			made, found := "made-"+marks, "found-"+marks
			w.other.Put(found, "theirs")
			w.with(block(`provider "holdfast"`, "holder_tags = "+marks), w.secret(made, "generate = {}"), w.secret(found, adopt, keep, `value = "ours"`)).run("apply")
			w.other.Put(made, "rotated")
			w.run("taint", w.ref(made))
			w.run("taint", w.ref(found))
			w.apply().says("2 added, 0 changed, 2 destroyed")
			equal(t, "a new value", generated.MatchString(w.other.Look(made).Value), true)
			equal(t, "marks", len(w.holds(found, "theirs", 1).Tags), map[string]int{"true": 1, "false": 0}[marks])
			w.run("destroy")
		}
	})
}

func TestFailedDestroyOfATaintedInstanceIsTriedAgain(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.other.Put("found", "theirs")
		w.with(w.secret("made", `value = "v"`), w.secret("found", adopt, keep, `value = "ours"`, `on_destroy = "delete"`), w.set(`values = { a = "v" }`)).run("apply")
		for _, address := range []string{w.ref("made"), w.ref("found"), setAddress} {
			w.run("taint", address)
		}
		w.plan()
		w.refuse(w.gets, w.denial)
		w.fails("apply", planFile).says("not authorized")
		w.cloud.Intercept(nil)
		w.apply().says("3 added, 0 changed, 3 destroyed")
		w.heldBy("made", "owner")
		w.heldBy(w.member("a"), "owner")
		w.holds("found", "theirs", 1)
		w.heldBy("found", "guest")
	})
}

func TestRenamesAndAliasesLoseNoSecret(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.detectRaces()
		const count = 8
		for round, provider := range []string{"holdfast", "holdfast", "holdfast.second"} {
			w.with(block(`provider "holdfast"`), block(`provider "holdfast"`, `alias = "second"`), w.declare("resource", fmt.Sprint("round", round),
				"provider = "+provider, fmt.Sprint("count = ", count), `name = "s${count.index}"`, w.scope, `value = "v"`, adopt))
			w.run("apply", "-parallelism=20")
			for i := range count {
				seen := w.other.Look(fmt.Sprint("s", i))
				if seen == nil || seen.Value != "v" {
					t.Fatalf("round %d left s%d as %+v", round, i, seen)
				}
				w.heldBy(fmt.Sprint("s", i), "owner")
			}
		}
		w.settled()
	})
}
