package acceptance

import (
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv/cloud"
)

// losePrivateState does to every instance what core does to one whose provider dies during its update.
// TestFaults really kills it.
func (s *stack) losePrivateState() {
	s.t.Helper()
	private, state := regexp.MustCompile(`,\s*"private":\s*"[^"]*"`), s.read("terraform.tfstate")
	if !private.MatchString(state) {
		s.t.Fatal("there is no private state to lose")
	}
	s.write("terraform.tfstate", private.ReplaceAllString(state, ""))
}

func TestAKilledUpdateCostsNoValue(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		configure := func(round string) *stack {
			tags := `tags = { round = "` + round + `" }`
			return w.with(
				w.secret("generated", tags, "generate = {}", `rotate_after = "30d"`), w.secret("counted", tags, `value_wo = "v`+round+`"`, "value_wo_version = "+round),
				w.secret("kept", tags, `value_wo = "seed"`, keep), w.secret("adopted", tags, `value = "seed"`, keep, adopt),
				w.set(tags, keep, adopt, `values = { a = "seed" }`, `values_wo = { b = "seed", theirs = "seed" }`))
		}
		w.other.Put("adopted", "theirs")
		w.other.Put(w.member("theirs"), "theirs")
		configure("1").run("apply")
		generated := w.other.Look("generated").Value
		w.losePrivateState()
		w.settled().omits("Warning")

		w.other.Put("kept", "rotated")
		w.other.Put(w.member("b"), "rotated")
		configure("2").apply()
		w.holds("generated", generated, 1)
		w.holds("counted", "v2", 2)
		w.holds("kept", "rotated", 2)
		w.holds(w.member("b"), "rotated", 2)

		w.losePrivateState()
		w.run("destroy")
		w.lacks("generated")
		w.lacks(w.member("a"))
		w.holds("adopted", "theirs", 1)
		w.holds(w.member("theirs"), "theirs", 1)
	})
}

func TestAKilledUpdateLeaksNoValue(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "old"`), w.set(`values = { a = "old" }`), label("stable", "1")).run("apply")
		w.other.Put("db", "CANARY")
		w.other.Put(w.member("a"), "CANARY")
		w.losePrivateState()
		w.with(w.secret("db", `value_wo = "CANARY"`), w.set(`values_wo = { a = "CANARY" }`), label("stable", "2")).run("apply", "-refresh-only")
		output{t, w.read("terraform.tfstate")}.omits("CANARY")
		w.apply()
		w.holds("db", "CANARY", 2)
		equal(t, "the label is on", w.attribute("holdfast_ssm_parameter_label.stable", "version"), "2")
	})
}

func TestAKilledImportStillKeepsTheValue(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.other.Put("db", "theirs")
		w.with(w.secret("db", "generate = {}")).run("import", w.ref("db"), "db")
		w.losePrivateState()
		w.apply()
		w.holds("db", "theirs", 1)
		w.heldBy("db", "owner")
	})
}

func TestACreateWhoseOutcomeIsUnknownIsSettledByTheNextRefresh(t *testing.T) {
	// From the first write on, every call fails.
	cutOff := func(w *world, lands bool) {
		var cut atomic.Bool
		w.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
			if call.Writes() && !cut.Swap(true) && lands {
				serve()
			}
			if cut.Load() {
				return &cloud.Reply{Status: 503}
			}
			return nil
		})
		w.with(w.secret("db", `value = "ours"`, `on_destroy = "delete"`, `timeouts { create = "3s" }`)).fails("apply")
		w.cloud.Intercept(nil)
	}
	t.Parallel()
	t.Run("it landed", func(t *testing.T) {
		in(t, ssm, func(_ *testing.T, w *world) {
			cutOff(w, true)
			w.apply().says("is tainted")
			w.heldBy("db", "owner")
		})
	})
	t.Run("someone else took the name", func(t *testing.T) {
		in(t, ssm, func(t *testing.T, w *world) {
			cutOff(w, false)
			w.other.Put("db", "theirs")
			w.fails("apply").says("already exists").omits("is tainted")
			w.run("destroy")
			w.holds("db", "theirs", 1)
			output{t, w.read("terraform.tfstate.backup")}.omits("theirs")
		})
	})
}
