package acceptance

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func TestObjectsAreComparedByMeaning(t *testing.T) {
	in(t, vaultKV, func(_ *testing.T, w *world) {
		w.spell, w.unwrap = nil, ""
		const stored = `{"a":1,"b":{"c":["\u003cé",null]}}`
		for _, spelling := range []string{`jsonencode({ a = 1, b = { c = ["<é", null] } })`, `"{ \"b\": {\"c\": [\"<\\u00e9\", null]},\n \"a\": 1.0 }"`} {
			w.with(w.secret("db", "value = "+spelling), w.secret("kept", "value = "+spelling, keep), w.secret("hidden", "value_wo = "+spelling)).apply()
			for _, name := range []string{"db", "kept", "hidden"} {
				w.holds(name, stored, 1)
			}
		}
		w.cloud.KV("secret").PutFields("db", map[string]any{"a": 1, "b": map[string]any{"c": []any{"<é", nil}}, "added": true})
		w.apply()
		w.holds("db", stored, 3)
		w.reads(reading{`name = "db"`, map[string]string{"value": fmt.Sprintf("%q", stored), "version": "3", "id": `"secret/data/db"`}})
	})
}

func TestOnlyObjectsAreAccepted(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		w.spell = nil
		const notObject = "a secret in Vault is a JSON object"
		// Core quotes a line that it complains of, so the values are not in the resources.
		w.write("locals.tf", block("locals", `text = "marker"`, `list = jsonencode(["marker"])`, `broken = "{\"marker\": marker}"`, `large = "{\"marker\": 9007199254740993}"`))
		w.refuses(
			mistake{"value = local.text", notObject},
			mistake{"value_wo = local.list", notObject},
			mistake{"value = local.broken", notObject},
			mistake{`value = "null"`, notObject},
			mistake{"value = local.large", "would round a number"},
			mistake{`tags = { a = "" }`, "1 to 512"},
			mistake{`name = "a"`, "set mount"},
			mistake{`name = "a/../b"; ` + w.scope, "is not a path in a mount"},
		)
		w.cannotRead(`name = "db"; default = "text"`, notObject)
		w.with(deferred("later", "sensitive(local.text)", 0), w.secret("db", "value = sensitive(terraform_data.later.output)")).fails("apply").says(notObject).omits("marker")
		equal(t, "written", w.other.Look("db") != nil, false)
	})
}

func TestTagEditLeavesAValueSetByHand(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		config := func(tags string) *stack {
			return w.with(deferred("later", tags, len(tags)), w.secret("db", `value = "placeholder"`, keep, "tags = { a = terraform_data.later.output }"), w.secret("own", `value = "v"`, "tags = { a = "+tags+" }"))
		}
		config(`"1"`).run("apply")
		w.other.Put("db", "by hand")
		w.cloud.Calls()
		config(`"22"`).apply()
		w.holds("db", "by hand", 2)
		w.holds("own", "v", 1)
		w.tagged("db", map[string]string{"a": "22"})
		for _, call := range w.cloud.Calls() {
			equal(t, call.Op+" writes a value", w.puts.has(call), false)
		}
	})
}

func TestConcurrentWriteIsNeverLost(t *testing.T) {
	in(t, vaultKV, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `value = "1"`)).run("apply")
		// One before the apply is drift, which the planned write follows as a version of its own.
		w.with(w.secret("db", `value = "2"`)).plan()
		w.other.Put("db", "theirs")
		w.apply(planFile)
		w.holds("db", "2", 3)

		// One that the apply has not seen stops it.
		w.with(w.secret("db", `value = "3"`), w.secret("new", `value = "ours"`)).plan()
		var raced sync.Map
		w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			if _, before := raced.LoadOrStore(call.Op, true); !before && w.puts.has(call) {
				w.other.Put(strings.TrimPrefix(call.Op, w.puts[0]), "raced")
			}
			return nil
		})
		w.fails("apply", planFile).says("someone else wrote db after version 3 was read", "new already exists, and was left untouched")
		w.holds("db", "raced", 4)
		w.holds("new", "raced", 1)
		w.with(w.secret("db", `value = "3"`)).apply()
		w.holds("db", "3", 5)
	})
}

func TestSoftDeleteRecoveryAndPurge(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		engine := w.cloud.KV("secret")
		const old = "value = \"old\"\ntags = { old = \"1\" }"
		w.with(w.secret("written", old), w.secret("kept", old), w.secret("destroyed", old), w.secret("purged", old, `on_destroy = "purge"`)).run("apply")
		w.run("destroy")
		equal(t, "recoverable", engine.Recoverable("written") && !engine.Recoverable("purged"), true)
		if err := engine.KVv2("secret").Destroy(t.Context(), "destroyed", []int{1}); err != nil {
			t.Fatal(err)
		}

		w.with(w.secret("written", `value = "new"`), w.secret("kept", `value = "new"`, adopt, keep), w.secret("destroyed", `value = "new"`, adopt, keep), w.secret("purged", `value = "new"`)).apply()
		w.holds("kept", "old", 1)
		w.heldBy("kept", "owner")
		for name, versions := range map[string]int{"written": 2, "destroyed": 2, "purged": 1} {
			w.holds(name, "new", versions)
			w.tagged(name, map[string]string{})
			w.heldBy(name, "owner")
		}
	})
}

func TestMountThatComesAndGoes(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		engine := w.cloud.KV("later")
		w.scope, w.other = `mount = "later"`, engine
		mount := block(`resource "terraform_data" "mount"`, block(`provisioner "local-exec"`, `command = "'`+testenv.Vault.Path(t)+`' secrets enable -path=later kv-v2"`))
		const after = "depends_on = [terraform_data.mount]"
		w.with(mount, w.secret("db", `value = "v"`, after), w.secret("eager", `value = "v"`)).apply().says("is in a store that does not exist yet")
		w.holds("db", "v", 1)
		w.holds("eager", "v", 1)

		engine.Unmount()
		w.run("plan").says("is in a store that cannot be found", "Nothing is mounted there")
		w.with(mount, w.secret("db", `value = "v"`, after), w.secret("eager", `value = "v"`, after)).apply("-replace=terraform_data.mount")
		w.holds("db", "v", 1)
		w.holds("eager", "v", 1)

		engine.Unmount()
		w.run("destroy").says("was in a store that no longer exists", "3 destroyed")
	})
}

func TestAnotherClusterAtTheSameAddressIsRefused(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		// Without marks, nothing else keeps a destroy from a stranger's secret.
		w.with(block(`provider "holdfast"`, "holder_tags = false"), w.secret("db", `value = "v"`), w.secret("tainted", `value = "v"`), w.set(`values = { a = "v" }`)).run("apply")
		w.run("taint", w.ref("tainted"))
		w.run("taint", setAddress)
		w.plan()

		w.cloud.ReplaceVault()
		w.other = w.cloud.KV("secret")
		names := []string{"db", "tainted", w.member("a")}
		for _, name := range names {
			w.other.Put(name, "theirs")
		}
		w.cloud.Calls()
		const refusal = "and these credentials are for Vault cluster"
		w.fails("apply", planFile).says(refusal)
		w.fails("plan").says(refusal)
		w.fails("destroy", "-refresh=false").says(refusal)
		for _, call := range w.cloud.Calls() {
			equal(t, "call", call.Op, "GET /sys/health")
		}
		for _, name := range names {
			w.holds(name, "theirs", 1)
		}
	})
}

// Only Vault Enterprise has namespaces, but the mount team/kv has the paths of kv in the namespace team.
func TestNamespaceIsRelativeToTheProviders(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		team, shop, other := w.cloud.KV("team/kv").Mount(), w.cloud.KV("team/shop/kv").Mount(), w.cloud.KV("other/kv").Mount()
		w.scope, w.other = `mount = "kv"`, team
		within := func(namespace string, blocks ...string) *stack {
			return w.with(append(blocks, block(`provider "holdfast"`, "holder_tags = false", block("vault", fmt.Sprintf("namespace = %q", namespace))))...)
		}
		db := w.secret("db", `value = "v"`)
		shop.Put("imported", "v")
		within("team", db, w.secret("below", `value = "v"`, `namespace = "shop"`), w.secret("absolute", `value = "v"`, `namespace = "/other"`),
			w.secret("imported", `namespace = "shop"`), block("import", "to = "+w.ref("imported"), `id = "vault:kv/imported?namespace=shop"`),
			w.lookup("data", "read", `name = "imported"`, `namespace = "shop"`)).apply().says("1 imported", "0 destroyed")
		equal(t, "each in its place", team.Look("db") != nil && shop.Look("below") != nil && other.Look("absolute") != nil, true)

		within("other", db).fails("plan").says("it was written in /team:kv", "now lead to /other:kv")
		within("other", w.secret("db", `value = "v"`, `namespace = "/team"`)).apply()
		w.holds("db", "v", 1)
		equal(t, "destroyed where they were written", shop.Look("below") == nil && other.Look("absolute") == nil, true)

		// Core withholds the private state of a tainted instance, and its arguments now lead elsewhere.
		within("team", db).run("apply")
		w.run("taint", w.ref("db"))
		other.Put("db", "theirs")
		within("other", db).fails("apply").says("already exists")
		w.lacks("db")
		w.other = other
		w.holds("db", "theirs", 1)
	})
}

func TestDevServerNeverTouchesVault(t *testing.T) {
	in(t, vaultKV, func(t *testing.T, w *world) {
		const refusal = "under it a real one is never touched"
		db, inBlock := w.secret("db", `value = "v"`), block(`provider "holdfast"`, block("vault", fmt.Sprintf("address = %q", w.cloud.VaultAddress()), `token = "`+testenv.VaultToken+`"`))
		w.with(db).run("apply")
		w.cloud.Calls()

		refused := func(s *stack, verb string) {
			t.Helper()
			out, err := s.exec(build.executable, "dev", "--", w.tool, verb, "-no-color", "-auto-approve")
			equal(t, "failure", out.says(refusal).text != "" && err != nil, true)
		}
		refused(w.with(db, inBlock), "destroy")
		// `holdfast dev` takes Vault's variables away, but a shell under it can set them again.
		w.setenv("HOLDFAST_DEV=" + w.cloud.File)
		for _, config := range [][]string{{db}, {db, inBlock}, {w.set(`values = { a = "v" }`)}, {w.lookup("data", "db", `name = "db"`)}} {
			w.another().with(config...).fails("apply").says(refusal)
		}
		equal(t, "calls", fmt.Sprint(w.cloud.Calls()), "[]")
		w.holds("db", "v", 1)
	})
}
