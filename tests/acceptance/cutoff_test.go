package acceptance

import (
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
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
		w.run("apply", "-refresh-only") // which no longer knows that an update was lost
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

var withoutMarks = block(`provider "holdfast"`, "holder_tags = false")

func TestAKilledMoveStillKeepsTheValue(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.other.Put("db", "theirs")
		w.write("terraform.tfstate", `{"version": 4, "serial": 1, "lineage": "x", "resources": [`+olderState("aws", "aws_ssm_parameter", "db",
			`{"name": "db", "type": "SecureString", "value": "theirs", "version": 1, "arn": "arn:aws:ssm:us-east-1:000000000000:parameter/db"}`)+`]}`)
		w.with(withoutMarks, w.moved("aws_ssm_parameter", "db", "count = 1", `name = "db"`, "generate = {}"))
		w.write("incumbent_override.tf", block("terraform", block("required_providers", `aws = { source = "registry.terraform.io/hashicorp/aws" }`)))
		w.withIncumbents()
		w.run("apply", "-refresh-only")
		w.disinherit()
		w.losePrivateState()
		w.apply()
		w.holds("db", "theirs", 1)
	})
}

func TestAKilledUpdateIsNotTakenForAnImport(t *testing.T) {
	in(t, keyVault, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `value_wo = "v1"`, "value_wo_version = 1")).run("apply")
		w.other.Put("db", "theirs") // which has no mark
		w.run("apply", "-refresh-only")
		w.losePrivateState()
		w.with(w.secret("db", `value_wo = "v2"`, "value_wo_version = 2")).apply()
		w.holds("db", "v2", 3)
	})
}

func TestAKilledUpdateWithoutMarksDeletesNothingAdopted(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.other.Put(w.member("b"), "theirs")
		w.with(withoutMarks, w.set(`values = { a = "a" }`)).run("apply")
		w.with(withoutMarks, w.set(`values = { a = "a", b = null }`, adopt)).run("apply")
		w.with(withoutMarks, w.set(`values = { a = "a", b = null }`)).run("apply")
		w.losePrivateState()
		w.run("destroy")
		w.holds(w.member("b"), "theirs", 1)
	})
}

func TestAKilledUpdateStillTakesItsMarkOff(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`)).run("apply")
		w.losePrivateState()
		w.with(withoutMarks, w.secret("db", `value = "v"`)).apply()
		equal(t, "tags", len(w.other.Look("db").Tags), 0)
	})
}

func TestAFailedAndThenKilledUpdateStillWritesEveryKey(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.set(`values_wo = { a = "v1" }`, "values_wo_version = 1")).run("apply")
		w.refuse(w.puts, w.denial)
		w.with(w.set(`values_wo = { a = "v2" }`, "values_wo_version = 2")).fails("apply")
		w.cloud.Intercept(nil)
		w.losePrivateState()
		w.apply()
		w.holds(w.member("a"), "v2", 2)
	})
}

func TestAFailedSwitchFromInsecureStillEncrypts(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.with(w.secret("db", `insecure_value = "old"`), w.set(`insecure_values = { a = "old" }`)).run("apply")
		w.refuse(w.puts, w.denial)
		w.with(w.secret("db", `value_wo = "new"`), w.set(`values_wo = { a = "new" }`)).fails("apply")
		w.cloud.Intercept(nil)
		w.apply()
		for _, name := range []string{"db", w.member("a")} {
			equal(t, "the type of "+name, w.holds(name, "new", 2).Settings["type"], "SecureString")
		}
	})
}

func TestAFailedSwitchFromInsecurePrintsNothing(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `insecure_value = "old"`, `type = "String"`)).run("apply")
		w.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
			if !w.puts.has(call) {
				return nil
			}
			serve()
			return w.denial
		})
		w.with(w.secret("db", `value = "CANARY"`, `type = "String"`)).fails("apply")
		w.cloud.Intercept(nil)
		w.apply().omits("CANARY")
	})
}

// loseReplyThenDeny lets the next write land without an answer, and denies every call after it.
func (w *world) loseReplyThenDeny() {
	var cut atomic.Bool
	w.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
		if cut.Load() {
			return w.denial
		}
		if call.Writes() {
			cut.Store(true)
			serve()
			panic(http.ErrAbortHandler) // which drops the connection
		}
		return nil
	})
}

// The SDKs try again by themselves, and report only the last answer.
func TestALostReplyBeforeARefusalLeavesTheSecretInState(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		w.loseReplyThenDeny()
		w.with(w.secret("db", `value = "ours"`)).fails("apply")
		w.run("state", "list").says(w.ref("db"))
	})
}

func TestALostReplyToARecoveryIsAbsorbed(t *testing.T) {
	in(t, keyVault, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`)).run("apply")
		w.run("destroy")
		var lost atomic.Bool
		w.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
			if strings.HasSuffix(call.Op, "/recover") && !lost.Swap(true) {
				serve()
				panic(http.ErrAbortHandler)
			}
			return nil
		})
		w.run("apply")
		equal(t, "a reply was lost", lost.Load(), true)
		w.heldBy("db", "owner")
	})
}

func TestAnErrorFromAReadOrATagCallRepeatsNoValue(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		configure := func(round string) *stack {
			tags := `tags = { round = "` + round + `" }`
			return w.with(w.secret("db", `value_wo = "CANARY-single"`, tags), w.set(`values = { a = "CANARY-member" }`, tags))
		}
		configure("1").run("apply")
		for _, writes := range []bool{true, false} {
			w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
				switch {
				case call.Writes() != writes:
					return nil
				case strings.Contains(call.Op+call.Body, w.member("a")):
					return w.invalid("it holds CANARY-member")
				case writes:
					return w.invalid("it holds CANARY-single")
				}
				return nil
			})
			configure("2").fails("apply").says("withheld").omits("CANARY")
		}
	})
}

func TestAKilledSwitchToKeepStillKeeps(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `value = "seed"`), w.set(`values = { a = "seed" }`)).run("apply")
		w.other.Put("db", "rotated")
		w.other.Put(w.member("a"), "rotated")
		w.run("apply", "-refresh-only")
		w.losePrivateState()
		w.with(w.secret("db", `value = "seed"`, keep), w.set(`values = { a = "seed" }`, keep)).apply()
		w.holds("db", "rotated", 2)
		w.holds(w.member("a"), "rotated", 2)
	})
}

func TestAKilledUpdateIsFinishedWithoutARefresh(t *testing.T) {
	in(t, keyVault, func(t *testing.T, w *world) {
		configure := func(round string) *stack {
			return w.with(w.set(`values_wo = { a = "v`+round+`" }`), w.secret("db", "generate = {}", `expires_in = "30d"`, `tags = { round = "`+round+`" }`))
		}
		configure("1").run("apply")
		before := w.other.Look("db")
		w.losePrivateState()
		configure("2").apply("-refresh=false").omits("Warning")
		w.holds(w.member("a"), "v2", 2)
		equal(t, "the expiry", w.holds("db", before.Value, 1).Settings["expiration_date"], before.Settings["expiration_date"])
	})
}

func TestAFailedReplacementThatDeposesCostsNoValue(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.secret("db", "generate = {}", adopt, block("lifecycle", "create_before_destroy = true"))).run("apply")
		generated := w.other.Look("db").Value
		w.loseReplyThenDeny()
		w.fails("apply", "-replace="+w.ref("db"))
		w.cloud.Intercept(nil)
		w.apply().says("deposed")
		w.holds("db", generated, 1)
	})
}

func TestAKilledSetStillKnowsItsVault(t *testing.T) {
	in(t, keyVault, func(_ *testing.T, w *world) {
		w.with(w.set(`values = { a = "v" }`)).run("apply")
		w.losePrivateState()
		w.with(block(`provider "holdfast"`, block("azure", `environment = "china"`)), w.set(`values = { a = "v" }`))
		w.fails("plan").says("it was written in " + vault + ".vault.azure.net")
	})
}

func TestAFailedSetStillOwnsTheKeysThatItMade(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.other.Put(w.member("theirs"), "v")
		w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			if call.Writes() && strings.Contains(call.Body, w.member("refused")) {
				return w.denial
			}
			return nil
		})
		w.with(w.set(adopt, `values = { made = "v", refused = "v", theirs = "v" }`)).fails("apply")
		w.cloud.Intercept(nil)
		w.apply()
		w.run("destroy")
		w.lacks(w.member("made"))
		w.holds(w.member("theirs"), "v", 1)
	})
}

func TestAReplacementOutlastsMarksThatLag(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		w.with(w.secret("db", "generate = {}", adopt, createFirst)).run("apply")
		generated := w.other.Look("db").Value
		w.cloud.Distort(cloud.LaggingReads(3, func() {}))
		w.run("apply", "-replace="+w.ref("db"))
		w.cloud.Distort(nil)
		w.holds("db", generated, 1)
	})
}
