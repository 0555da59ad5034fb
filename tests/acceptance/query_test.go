package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

// withTerraform runs the test on each store, for what OpenTofu 1.11 lacks.
func withTerraform(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, b := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, testenv.Terraform, b))
		})
	}
}

func (w *world) query(location string, lines ...string) {
	w.write("find.tfquery.hcl", block(fmt.Sprintf(`list %q "found"`, w.resource), append(lines, "provider = holdfast", block("config", fmt.Sprintf("location = %q", location)))...))
}

func TestQueryBringsALocationUnderManagement(t *testing.T) {
	withTerraform(t, func(t *testing.T, w *world) {
		location, names := w.prefix+w.folder, []string{w.member("a"), w.member("b"), w.member("c")}
		for _, name := range append(names, "elsewhere") {
			w.other.Put(name, "CANARY")
		}
		w.with()
		w.query(location, "limit = 2")
		w.run("query").says("has 3 secrets, and only 2 are listed").omits(names[2])

		w.query(location, "include_resource = true")
		w.run("query", "-json").says(names...).omits("CANARY", "elsewhere")
		w.run("query", "-generate-config-out=found.tf")
		w.apply().says("3 imported, 0 added", "0 destroyed").omits("CANARY")
		for _, name := range names {
			equal(t, "tags of "+name, len(w.holds(name, "CANARY", 1).Tags), 1)
		}
		if strings.Contains(w.read("found.tf")+w.read("terraform.tfstate"), "CANARY") {
			t.Error("a value is in the generated configuration or in state")
		}

		w.cloud.Refuse("", w.denial)
		w.fails("query").says("Cannot list " + location)
	})
}

func TestImportByIdentity(t *testing.T) {
	withTerraform(t, func(_ *testing.T, w *world) {
		identified := func(lines ...string) *stack {
			return w.with(w.secret("db", `on_drift = "keep"`, `value = "placeholder"`),
				block("import", "to = "+w.ref("db"), block("identity =", append(lines, `name = "db"`, w.scope)...)))
		}
		identified().fails("plan").says("Cannot import " + w.prefix + "db")
		w.other.Put("db", "live")
		if w.scope == "" {
			identified(`account_id = "111111111111"`).fails("plan").says("is in account 111111111111")
		}
		identified().apply().says("1 imported")
		w.holds("db", "live", 1)
		w.other.Delete("db")
		w.with(w.secret("db", `value = "again"`)).apply()
		equal(w.t, "value", w.other.Look("db").Value, "again")
	})
}
