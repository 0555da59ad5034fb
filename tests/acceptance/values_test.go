package acceptance

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

// forms returns the arguments of each value form for a value.
func (b backend) forms(value string) map[string]string {
	forms := map[string]string{
		"value":     "value = " + value,
		"writeonly": "value_wo = " + value,
		"counted":   "value_wo = " + value + "\nvalue_wo_version = 1",
		"generated": "generate = {}",
		"none":      "",
	}
	if b.insecure {
		forms["insecure"] = "insecure_value = " + value
	}
	return forms
}

var generated = regexp.MustCompile(`^[A-Za-z0-9]{32}$`)

func TestEverySwitchOfForm(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		var before, after []string
		for from, old := range w.forms(`"old"`) {
			for to, next := range w.forms(`"new"`) {
				for _, drift := range []string{"revert", "keep"} {
					if from == to {
						continue
					}
					name, mode := from+"-"+to+"-"+drift, adopt+"\non_drift = \""+drift+`"`
					if from == "none" {
						w.other.Put(name, "old")
					}
					before, after = append(before, w.secret(name, old, mode)), append(after, w.secret(name, next, mode))
				}
			}
		}
		w.with(before...).run("apply")
		w.with(after...).apply()
		for _, config := range after {
			name := strings.Split(config, `"`)[3]
			parts := strings.Split(name, "-")
			if from, to, drift := parts[0], parts[1], parts[2]; to != "none" && to != "generated" && drift == "revert" {
				w.holds(name, "new", 2)
			} else if seen := w.other.Look(name); from == "generated" {
				equal(t, name+" is as generated", generated.MatchString(seen.Value) && seen.Versions == 1, true)
			} else if from == "insecure" && to != "none" {
				equal(t, name+" type", w.holds(name, "old", 2).Settings["type"], "SecureString") // encrypting it takes a version
			} else {
				w.holds(name, "old", 1)
			}
		}
	})
}

func TestAdoptionAndImportKeepALiveValue(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		modes := map[string]string{"valuekeep": `value = "ours"` + "\n" + keep, "writeonlykeep": `value_wo = "ours"` + "\n" + keep}
		for _, form := range []string{"counted", "generated", "none"} {
			modes[form] = w.forms(`"ours"`)[form]
		}
		config := func(change *strings.Replacer) (blocks []string) {
			for mode, arguments := range modes {
				arguments = change.Replace(arguments)
				blocks = append(blocks, w.secret("adopted-"+mode, arguments, adopt), w.secret("imported-"+mode, arguments),
					block("import", "to = "+w.ref("imported-"+mode), fmt.Sprintf("id = %q", w.short+"imported-"+mode)))
			}
			return blocks
		}
		each := func(check func(name, mode string)) {
			for mode := range modes {
				check("adopted-"+mode, mode)
				check("imported-"+mode, mode)
			}
		}
		each(func(name, _ string) { w.other.Put(name, "live-secret") })
		w.with(config(strings.NewReplacer())...).apply()
		w.settled().omits("Warning")
		each(func(name, _ string) { w.holds(name, "live-secret", 1) })
		output{t, w.read("terraform.tfstate")}.omits("live-secret")

		// The baseline is recorded: the next change is written, unless the form is written only once.
		w.with(config(strings.NewReplacer("ours", "next", "version = 1", "version = 2", "{}", "{ length = 40 }"))...).apply()
		each(func(name, mode string) {
			equal(t, name+" versions", w.other.Look(name).Versions, map[bool]int{true: 1, false: 2}[mode == "none" || mode == "writeonlykeep"])
		})
	})
}

func TestOutsideWriteInEachForm(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		forms := w.forms(`"ours"`)
		delete(forms, "none")
		config := func(extra string) (blocks []string) {
			for form, arguments := range forms {
				blocks = append(blocks, w.secret(form, arguments, extra), w.secret(form+"-keep", arguments, keep, extra))
			}
			return blocks
		}
		w.with(config("")...).run("apply")
		for form := range forms {
			w.other.Put(form, "theirs")
			w.other.Put(form+"-keep", "theirs")
		}
		w.apply()
		out := w.with(config(w.note + ` = "note"`)...).apply()
		for form := range forms {
			reverted := form != "counted" && form != "generated"
			equal(t, form, w.other.Look(form).Value, map[bool]string{true: "ours", false: "theirs"}[reverted])
			equal(t, form+" with keep", w.other.Look(form+"-keep").Value, "theirs")
			equal(t, form+" warns", regexp.MustCompile(w.prefix+form+`(\?\S+)? was changed outside`).MatchString(out.text), !reverted)
		}
		out.omits("-keep was changed outside", "-keep?region="+region+" was changed outside")
		w.run("plan", "-destroy").says("with a value that the configuration cannot reproduce")
	})
}

func TestChoosingKeepAfterSeeingDrift(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `value = "ours"`)).run("apply")
		w.other.Put("db", "theirs")
		w.with(w.secret("db", `value = "ours"`, keep)).apply().says("keeps a value from outside")
		w.holds("db", "theirs", 2)
		w.with(w.secret("db", `value = "ours"`)).apply()
		w.holds("db", "ours", 3)
	})
}

func TestNullLeavesTheValueAlone(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(block(`variable "tag"`, "type = string", "default = null"), w.secret("image", "insecure_value = var.tag")).
			fails("apply").says("gives no value to create it with")
		w.run("apply", "-var=tag=v1")
		w.other.Put("image", "hotfix")
		w.apply()
		w.holds("image", "hotfix", 2)
		w.run("apply", "-var=tag=v1")
		w.holds("image", "v1", 3)
	})
}

func TestWriteOnlyValueIsComparedWithTheStore(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value_wo = "1"`)).apply()
		planned := w.with(w.secret("db", `value_wo = "2"`)).plan()
		equal(t, "version unknown", planned.unknown(w.ref("db"), "version"), true)
		w.apply(planFile)
		w.with(w.secret("db", `value_wo = "2"`, `tags = { a = "1" }`)).apply()
		w.holds("db", "2", 2)

		// An outside write between a plan for something else and its apply.
		w.with(w.secret("db", `value_wo = "2"`, `tags = { a = "2" }`)).plan()
		w.other.Put("db", "theirs")
		w.apply(planFile)
		w.holds("db", "2", 4)

		// One that makes the planned write needless.
		w.with(w.secret("db", `value_wo = "3"`, `tags = { a = "2" }`)).plan()
		w.other.Put("db", "3")
		w.run("apply", planFile)
		w.apply()
		w.holds("db", "3", 5)

		w.with(w.secret("db", `value_wo = "4"`, `tags = { a = "2" }`)).apply("-refresh=false")
		w.holds("db", "4", 6)
	})
}

func TestIgnoredValueIsNotWrittenByAMetadataEdit(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		config := func(extra string) []string {
			return []string{
				w.secret("writeonly", `value_wo = "placeholder"`, "lifecycle { ignore_changes = [value_wo] }", extra),
				w.secret("counted", `value_wo = "placeholder"`, "value_wo_version = 1", "lifecycle { ignore_changes = [value_wo] }", extra),
				w.secret("value", `value = "placeholder"`, "lifecycle { ignore_changes = [value] }", extra),
			}
		}
		names := []string{"writeonly", "counted", "value"}
		w.with(config("")...).apply()
		for _, name := range names {
			w.other.Put(name, "live")
		}
		w.with(config(w.note + ` = "note"`)...).apply()
		for _, name := range names {
			seen := w.other.Look(name)
			equal(t, name, seen.Value+" "+seen.Settings[w.note], "live note")
		}
	})
}

func TestCounterWorksForARoleThatCannotDecrypt(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		counted := func(counter int) string {
			return w.secret("db", "value_wo = uuid()", fmt.Sprint("value_wo_version = ", counter))
		}
		w.with(counted(1)).apply()
		first := w.other.Look("db").Value
		var reads atomic.Int32
		w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			switch {
			case w.reveals != nil && w.reveals.MatchString(call.Op+" "+call.Body):
				reads.Add(1)
				return w.denial
			case call.Op == "GET /secrets/db":
				return cloud.KeyVaultError(403, "ForbiddenByRbac", "no")
			}
			return nil
		})
		w.settled()
		equal(t, "attempts to decrypt", reads.Load(), 0)
		w.with(counted(2)).plan()
		w.with(w.secret("db", "value_wo = uuid()", "value_wo_version = 1", `tags = { a = "1" }`, `timeouts { read = "20s" }`)).apply()

		w.cloud.Intercept(nil)
		w.with(counted(2)).apply()
		seen := w.other.Look("db")
		equal(t, "a new value", seen.Versions == 2 && seen.Value != first, true)
	})
}

func TestGenerate(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.secret("a", "generate = {}"), w.secret("b", "generate = {}")).apply().omits("Warning")
		first := w.other.Look("a").Value
		equal(t, "two random values", generated.MatchString(first) && first != w.other.Look("b").Value, true)

		w.with(w.secret("a", "generate = { length = 32 }", `rotate_after = "90d"`), w.secret("b", `generate = { length = 20, alphabet = "éab" }`)).apply().says("gets a weak value")
		w.holds("a", first, 1)
		equal(t, "own alphabet", regexp.MustCompile(`^[éab]{20}$`).MatchString(w.other.Look("b").Value), true)
	})
}

func TestRotation(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.secret("db", "generate = {}")).run("apply")
		first, written := w.other.Look("db").Value, time.Now()

		// This plan is made before the value is due and applied after. Its metadata edit is no rotation.
		age := func(note string, after time.Duration) *stack {
			return w.with(w.secret("db", "generate = {}", fmt.Sprintf("rotate_after = %q", after), fmt.Sprintf("%s = %q", w.note, note)))
		}
		var due time.Duration
		for margin := 3 * time.Second; due == 0; margin *= 2 { // until a plan is quick enough, however busy the machine
			due = time.Since(written).Round(time.Second) + margin
			if age("note", due).plan(); time.Since(written) > due-2*time.Second {
				due = 0
			}
		}
		time.Sleep(time.Until(written.Add(due)))
		w.run("apply", planFile)
		equal(t, "value after the edit", w.other.Look("db").Value, first)

		// The edit did not reset the age either.
		w.run("apply").says("1 changed")
		second := w.other.Look("db").Value
		equal(t, "a new value", second != first && generated.MatchString(second), true)
		age("note", time.Hour).apply()
		equal(t, "value once rotated", w.other.Look("db").Value, second)
	})
}
