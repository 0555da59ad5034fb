package acceptance

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

// createUpdateDestroy also checks that what depends on a version is right after one apply.
func createUpdateDestroy(t *testing.T, w *world) {
	const awkward = "line\r\nbreaks, a literal \\n, \"quotes\", é and \U0001F511\n\n "
	dependant := block(`resource "terraform_data" "user"`, fmt.Sprintf(`input = "${%s.id} ${%[1]s.version}"`, w.ref("db")))
	for i, value := range []string{"first", awkward} {
		w.with(w.secret("db", "value = "+strconv.Quote(value)), dependant).apply().omits("Warning")
		seen := w.holds("db", value, i+1)
		if used := w.attribute("terraform_data.user", "output"); !strings.Contains(used, w.attribute(w.ref("db"), "id")+" "+seen.Version) {
			t.Errorf("the dependant has %s at version %s", used, seen.Version)
		}
	}
	w.run("destroy").omits("Warning")
	w.lacks("db")
}

func TestCreateUpdateDestroy(t *testing.T) { everywhere(t, createUpdateDestroy) }

func TestOldTerraform(t *testing.T) {
	t.Parallel()
	for _, b := range []backend{ssm, keyVault} {
		w := newWorld(t, testenv.OldTerraform, b)
		createUpdateDestroy(t, w)
		w.with(w.secret("db", `value_wo = "x"`)).fails("plan").says("1.11")
	}
}

func TestTakenNameWarnsAndFailsUntouched(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.other.Put("db", "theirs")
		w.with(w.secret("db", `value = "ours"`, `tags = { a = "1" }`)).run("plan").says("Warning: "+w.prefix+"db", "already exists")
		w.fails("apply").says("already exists, and was left untouched", `if_exists = "adopt"`)
		equal(t, "tags", len(w.holds("db", "theirs", 1).Tags), 0)
		equal(t, "state", w.attribute(w.ref("db"), "id"), absent)
	})
}

func TestDriftIsRevertedAndTheRestLeftAsFound(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		defaults := func(tags string) string { return block(`provider "holdfast"`, "default_tags = "+tags) }
		w.with(defaults(`{ team = "a", env = "default" }`), w.secret("db", `value = "ours"`, `tags = { env = "own", gone = "1" }`, w.note+` = "note"`)).apply()
		w.tagged("db", map[string]string{"team": "a", "env": "own", "gone": "1"})
		equal(t, "tags_all", w.tagsInState("db"), `{"env":"own","gone":"1","team":"a"}`)

		w.other.Put("db", "theirs")
		w.other.Tag("db", "team", "changed")
		w.other.Tag("db", "env", "")
		w.other.Tag("db", "foreign", "1")
		w.apply().omits("foreign")
		equal(t, w.note, w.holds("db", "ours", 3).Settings[w.note], "note")
		w.tagged("db", map[string]string{"team": "a", "env": "own", "gone": "1", "foreign": "1"})

		w.with(defaults(`{ env = "default" }`), w.secret("db", `value = "new"`, w.note+` = "note"`)).apply()
		w.tagged("db", map[string]string{"env": "default", "foreign": "1"})

		w.other.Delete("db")
		if _, recycles := w.other.(cloud.Recycler); recycles {
			w.apply().says("was deleted, and will be restored")
			w.tagged("db", map[string]string{"env": "default", "foreign": "1"})
		} else {
			w.apply().says("1 added")
			w.tagged("db", map[string]string{"env": "default"})
		}
	})
}

func TestMetadataEditKeepsAValueWrittenAfterThePlan(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "ours"`)).run("apply")
		w.with(w.secret("db", `value = "ours"`, `tags = { a = "1" }`, w.note+` = "note"`)).plan()
		w.other.Put("db", "theirs")
		w.run("apply", planFile)
		seen := w.other.Look("db")
		equal(t, "value and note", seen.Value+" "+seen.Settings[w.note], "theirs note")
		w.apply()
		equal(t, "value", w.other.Look("db").Value, "ours")
	})
}

func TestImport(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		for _, name := range []string{"s0", "s1", "s2", "s3"} {
			w.other.Put(name, "imported-secret")
			w.other.Tag(name, "foreign", "1")
		}
		ids := append([]string{w.short + "s0", w.prefix + "s1"}, w.longIDs(w.cloud)...)
		var config []string
		for i, id := range ids {
			name := fmt.Sprintf("s%d", i)
			config = append(config, block("import", "to = "+w.ref(name), fmt.Sprintf("id = %q", id)), w.secret(name, `value = "imported-secret"`))
		}
		w.with(config...).apply().says(fmt.Sprintf("%d imported, 0 added", len(ids)), "0 destroyed").omits("Warning")
		for i := range ids {
			w.holds(fmt.Sprintf("s%d", i), "imported-secret", 1)
			w.tagged(fmt.Sprintf("s%d", i), map[string]string{"foreign": "1"})
		}
		w.run("destroy")
		w.lacks("s0")

		w.other.Put("db", "live-secret")
		w.with(w.secret("db", `value = "ours"`)).fails("import", w.ref("db"), w.short+"missing").says("Cannot import", "NotFound")
		w.run("import", w.ref("db"), w.short+"db")
		output{t, w.read("terraform.tfstate")}.omits("live-secret")
		w.apply().says("was imported or moved, and its value will be replaced")
		w.holds("db", "ours", 2)
	})
}

func TestOnDestroy(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		var config []string
		for _, how := range []string{"auto", "delete", "keep", "purge"} {
			w.other.Put("found-"+how, "v")
			config = append(config, w.secret("made-"+how, `value = "v"`, `on_destroy = "`+how+`"`), w.secret("found-"+how, `value = "v"`, `on_destroy = "`+how+`"`, `if_exists = "adopt"`))
		}
		w.with(config...).run("apply")
		w.run("destroy")
		for _, name := range []string{"made-keep", "found-keep", "found-auto"} {
			equal(t, name+"'s marks", len(w.holds(name, "v", 1).Tags), 0)
		}
		for _, name := range []string{"made-auto", "made-delete", "made-purge", "found-delete", "found-purge"} {
			w.lacks(name)
			if secrets, recycles := w.other.(cloud.Recycler); recycles {
				equal(t, name+" is recoverable", secrets.Recoverable(name), !strings.HasSuffix(name, "purge"))
			}
		}
	})
}

func TestLostRepliesAndThrottling(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		var writes atomic.Int32
		w.cloud.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
			if !w.puts.has(call) {
				return nil
			}
			switch n := writes.Add(1); {
			case n <= 4:
				return &cloud.Reply{Status: http.StatusTooManyRequests, Body: `{"__type":"ThrottlingException"}`}
			case n == 5:
				serve()
				return &cloud.Reply{Status: http.StatusBadGateway}
			}
			return nil
		})
		w.with(w.secret("db", `value = "v"`)).apply()
		w.holds("db", "v", 1)
		w.run("destroy")
		w.lacks("db")
	})
}

func TestFailedCallsLeaveStateAlone(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		const timeouts = "timeouts {\nread = \"1s\"\nupdate = \"1s\"\n}"
		w.with(w.secret("db", `value = "old"`, timeouts)).run("apply")
		w.refuse(w.gets, w.denial)
		w.fails("apply").says("Cannot read", "not authorized")
		w.fails("destroy", "-refresh=false").says("not authorized")
		w.refuse(w.puts, &cloud.Reply{Status: http.StatusServiceUnavailable})
		w.with(w.secret("db", `value = "new"`, timeouts)).fails("apply").says("timed out", "a longer timeout")
		equal(t, "value in state", w.valueInState("db"), "old")
		w.cloud.Intercept(nil)
		w.apply()
		w.holds("db", "new", 2)
	})
}

func TestManyAtOnce(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		w.detectRaces()
		for round := range 2 {
			w.with(w.declare("resource", "many", w.scope, "count = 30", `name = "s${count.index}"`, fmt.Sprintf(`value = "%d-${count.index}"`, round))).run("apply")
		}
		w.holds("s29", "1-29", 2)
		w.run("destroy").says("30 destroyed")
	})
}
