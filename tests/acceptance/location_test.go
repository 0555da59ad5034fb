package acceptance

import (
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

const protect = "lifecycle { prevent_destroy = true }"

func vaultID(name string) string {
	return "/subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/rg/providers/Microsoft.KeyVault/vaults/" + name
}

// at returns the resource "db" with its location spelled by the test.
func (b backend) at(lines ...string) string {
	return b.declare("resource", "db", append(lines, `value = "v"`)...)
}

func TestSpellingsOfOneParameter(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		for _, location := range []string{`name = "/db"`, `name = "db"`, "name = \"/db\"\nregion = \"" + region + `"`} {
			w.with(w.at(location, protect)).apply()
			w.holds("db", "v", 1)
		}
	})
}

func TestSpellingsOfOneKeyVaultSecret(t *testing.T) {
	in(t, keyVault, func(t *testing.T, w *world) {
		for _, location := range [][2]string{
			{"db", `key_vault = "my-vault"`},
			{"DB", `key_vault = "https://My-Vault.vault.azure.net/"`},
			{"Db", `key_vault_id = "` + vaultID("MY-VAULT") + `"`},
		} {
			w.with(w.at(`name = "`+location[0]+`"`, location[1], protect)).apply()
		}
		version := w.holds("db", "v", 1).Version
		for attribute, want := range map[string]string{
			"id":                      "https://my-vault.vault.azure.net/secrets/db/" + version,
			"versionless_id":          "https://my-vault.vault.azure.net/secrets/db",
			"resource_id":             vaultID("MY-VAULT") + "/secrets/db/versions/" + version,
			"resource_versionless_id": vaultID("MY-VAULT") + "/secrets/db",
		} {
			equal(t, attribute, w.attribute(w.ref("db"), attribute), want)
		}
		// Nothing but the data plane is called, so neither rights there nor the subscription matter.
		for _, call := range w.cloud.Calls() {
			if !strings.Contains(call.Op, " /secrets/") && !strings.Contains(call.Op, " /deletedsecrets/") {
				t.Errorf("called %s", call.Op)
			}
		}
	})
}

func TestOnlyAKnownNewLocationReplaces(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		argument, here, there, other := w.second.argument, `"`+w.second.here+`"`, `"`+w.second.there+`"`, w.second.outsider(w.cloud)
		round := 0
		unknown := func(name, scope string, lines ...string) *stack {
			round++
			return w.with(deferred("later", `["`+name+`", `+scope+"]", round),
				w.at(append(lines, "name = terraform_data.later.output[0]", argument+" = terraform_data.later.output[1]")...))
		}
		unknown("db", here).apply()
		unknown("db", here, protect).apply().says("location is not known until the apply", "will be updated in-place")
		w.holds("db", "v", 1)

		// The same, but the secret goes in the meantime.
		unknown("db", here, protect, `tags = { a = "1" }`).plan()
		w.other.Delete("db")
		w.apply(planFile)
		equal(t, "value", w.other.Look("db").Value, "v")

		for _, location := range [][2]string{{"renamed", here}, {"renamed", there}} {
			id := w.attribute(w.ref("db"), "id")
			unknown(location[0], location[1]).plan()
			w.cloud.Calls()
			w.fails("apply", planFile).says("has a new location", "the secret is untouched")
			for _, call := range w.cloud.Calls() {
				if !strings.HasPrefix(strings.ToUpper(call.Op), "GET") && !w.gets.has(call) {
					t.Errorf("the stopped apply called %s", call.Op)
				}
			}
			equal(t, "id", w.attribute(w.ref("db"), "id"), id)
			w.apply().says("must be replaced", "1 added, 0 changed, 1 destroyed")
		}
		w.lacks("db")
		w.lacks("renamed")
		equal(t, "value", other.Look("renamed").Value, "v")
	})
}

func TestReplacementWarnsOfATakenName(t *testing.T) {
	everywhere(t, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`)).run("apply")
		w.run("plan", "-replace="+w.ref("db")).omits("already exists")
		w.other.Put("taken", "theirs")
		w.with(w.labelled("db", "taken", `value = "v"`)).run("plan").says("must be replaced", "taken", "already exists")
	})
}

func TestUnknownProviderSettingsReachNoDefault(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		for round := range 2 {
			w.with(deferred("later", `"eu-west-1"`, round), w.secret("db", `value = "v"`),
				block(`provider "holdfast"`, "default_tags = { region = terraform_data.later.output }", block("aws", "region = terraform_data.later.output")))
			w.cloud.Calls()
			w.plan()
			equal(t, "calls", len(w.cloud.Calls()), 0)
			w.apply(planFile)
		}
		w.lacks("db")
		seen := w.cloud.SSM("eu-west-1").Look("db")
		equal(t, "version and tag", seen.Version+" "+seen.Tags["region"], "1 eu-west-1")
	})
}

func TestAnotherRegionOrAccountIsNamed(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`)).run("apply")
		w.setenv("AWS_REGION=eu-west-1")
		w.fails("apply").says("it was written in us-east-1", "now lead to eu-west-1")
		w.with(w.secret("db", `value = "v"`, `region = "us-east-1"`)).apply()

		w.cloud.Refuse("GetCallerIdentity", &cloud.Reply{Status: 200, Body: "<R><GetCallerIdentityResult><Account>111111111111</Account></GetCallerIdentityResult></R>"})
		w.cloud.Calls()
		w.fails("apply").says("is in account 000000000000, and these credentials are for account 111111111111")
		w.fails("destroy", "-refresh=false").says("is in account 000000000000")
		for _, call := range w.cloud.Calls() {
			equal(t, "call", call.Op, "GetCallerIdentity")
		}
		w.cloud.Intercept(nil)
		w.with(w.secret("new")).fails("import", w.ref("new"), "arn:aws:ssm:us-east-1:111111111111:parameter/db").says("is in account 111111111111")
	})
}

func TestDevStateIsRefusedOutsideTheDevServer(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		if w.real {
			t.Skip("the dev server has no such store, so no state comes from there")
		}
		w.with(w.secret("db", `value = "v"`)).run("apply")
		// Were anything called after all, it would be a closed port.
		closed := "http://127.0.0.1:" + testenv.FreePort(t)
		w.setenv("HOLDFAST_DEV=", "HTTPS_PROXY="+closed, "AWS_ENDPOINT_URL="+closed, "AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake",
			"ARM_TENANT_ID=adfs", "ARM_CLIENT_ID=fake", "ARM_CLIENT_SECRET=fake")
		w.fails("plan").says("is in state from the dev server")
		w.fails("destroy", "-refresh=false").says("is in state from the dev server")
		w.holds("db", "v", 1)
	})
}

func TestOnMotoWithStandardVariables(t *testing.T) {
	moto := testenv.StartMoto(t)
	in(t, ssm, func(t *testing.T, w *world) {
		name := "/" + t.Name() + "/db"
		w.other = cloud.NewParameters(t, moto, region, "fake", "fake")
		w.setenv("HOLDFAST_DEV=", "AWS_ENDPOINT_URL="+moto, "AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake")
		w.with(w.labelled("db", name, `value = "1"`, `tags = { a = "1", b = "2" }`, `description = "note"`, `key_id = "alias/own"`)).apply()
		w.with(w.labelled("db", name, `value = "2"`, `tags = { a = "2" }`)).apply()
		settings := w.holds(name, "2", 2).Settings
		equal(t, "settings", settings["type"]+" "+settings["key_id"]+" "+settings["description"], "SecureString alias/aws/ssm ")
		w.tagged(name, map[string]string{"a": "2"})
		w.with(w.labelled("db", name, `insecure_value = "3"`, `tier = "Advanced"`)).apply()
		equal(t, "type", w.holds(name, "3", 3).Settings["type"], "String")

		second := w.another().with(w.labelled("db", name, `insecure_value = "4"`))
		second.fails("apply").says("already exists")
		second.with(w.labelled("db", name, `if_exists = "adopt"`)).apply()

		w.setenv("HOLDFAST_DEV=" + w.cloud.File)
		w.fails("plan").says("is in state from the real service")
		w.setenv("HOLDFAST_DEV=")
		w.run("destroy")
		w.holds(name, "3", 3)
		second.run("destroy")
		w.lacks(name)
	})
}

func TestVaultThatNoLongerExists(t *testing.T) {
	in(t, keyVault, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`)).run("apply")
		// Go's resolver says "no such host" of a malformed name without asking anyone.
		gone := w.cloud.Connection
		gone.Azure.Endpoint = "https://gone..invalid:1"
		w.setenv("GODEBUG=netdns=go")
		w.cloud.Advertise(gone)
		w.fails("apply").says("is in a store that cannot be found", "The vault does not exist")
		equal(t, "value in state", w.attribute(w.ref("db"), "value"), "v")

		// The vault is back by the time of the apply, with the secret as it was.
		w.plan()
		w.cloud.Advertise(w.cloud.Connection)
		w.apply(planFile)
		w.holds("db", "v", 1)

		w.cloud.Advertise(gone)
		w.another().with(w.secret("new", `value = "v"`, `timeouts { create = "6s" }`)).fails("apply").says("does not exist yet", "timed out", "The vault does not exist")
		planned := w.with(w.at(`name = "db"`, `key_vault = "second"`)).plan()
		equal(t, "action", planned.action(w.ref("db")), "delete create")
		w.with(w.secret("db", `value = "v"`)).fails("destroy").says("either the vault was deleted, or a private DNS zone has no record for it", "state rm")
		equal(t, "value in state", w.attribute(w.ref("db"), "value"), "v")
		w.run("state", "rm", w.ref("db"))
		w.run("destroy")
	})
}
