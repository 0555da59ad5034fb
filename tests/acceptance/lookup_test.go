package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/keys"
)

func (b backend) lookup(mode, label string, lines ...string) string {
	return b.declare(mode, label, append(lines, b.scope)...)
}

// reading is a lookup's arguments, and the attributes that it must have, as HCL.
type reading struct {
	arguments string
	want      map[string]string
}

// reads checks each reading as a data source and as an ephemeral resource.
func (w *world) reads(readings ...reading) output {
	w.t.Helper()
	var config []string
	for i, r := range readings {
		var conditions []string
		for attribute, want := range r.want {
			got := "self." + attribute
			if attribute == "value" {
				got = w.valueOf("self")
			}
			conditions = append(conditions, block("postcondition", "condition = "+got+" == "+want, fmt.Sprintf("error_message = %q", r.arguments+": "+attribute)))
		}
		for _, mode := range []string{"data", "ephemeral"} {
			config = append(config, w.lookup(mode, fmt.Sprint("r", i), strings.ReplaceAll(r.arguments, "; ", "\n"), block("lifecycle", conditions...)))
		}
	}
	return w.with(config...).run("plan")
}

// cannotRead checks a failure of both forms.
func (w *world) cannotRead(arguments string, says ...string) {
	w.t.Helper()
	for _, mode := range []string{"data", "ephemeral"} {
		w.with(w.lookup(mode, "r", strings.ReplaceAll(arguments, "; ", "\n"))).fails("plan").says(says...)
	}
}

func TestReadByNameVersionAndDefault(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.other.Put("db", "old")
		old := w.other.Look("db").Version
		w.other.Put("db", " new\r\n")
		w.reads(
			reading{`name = "db"`, map[string]string{"value": `" new\r\n"`, "exists": "true"}},
			reading{`name = "db"; version = "` + old + `"; default = "unused"`, map[string]string{"value": `"old"`, "exists": "true"}},
			reading{`name = "missing"; default = ""`, map[string]string{"value": `""`, "exists": "false", "version": "null"}},
			reading{`name = "missing"; version = "` + old + `"; default = "x"`, map[string]string{"value": `"x"`, "exists": "false"}},
		).omits("Warning")
		w.with(w.lookup("ephemeral", "r", `name = "db"`, block("lifecycle", block("postcondition", `condition = self.value == "wrong"`, `error_message = "conditions are checked"`)))).
			fails("plan").says("conditions are checked")

		w.cannotRead(`name = "missing"`, "NotFound", "set `default`")
		w.cannotRead(`name = "db"; default = "x"; version = "`+strings.Repeat("9", len(old))+`"`, "has no version")

		for _, mode := range []string{"data", "ephemeral"} {
			w.cloud.Calls()
			w.with(w.lookup(mode, "r", `name = "db"`, "timeouts {}")).run("plan")
			calls := w.cloud.Calls()
			equal(t, fmt.Sprint("one call in ", calls), len(calls) == 1 && w.gets.has(calls[0]), true)
		}
		w.refuse(w.gets, w.denial)
		w.cannotRead(`name = "missing"; default = "x"`, "not authorized")
	})
}

func TestReadParameters(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		const arn = "arn:aws:ssm:eu-west-1:000000000000:parameter/app/db"
		ireland := w.cloud.SSM("eu-west-1")
		ireland.Put("/app/db", "one")
		ireland.Put("/app/db", "two")
		if _, err := ireland.LabelParameterVersion(t.Context(), &awsssm.LabelParameterVersionInput{Name: new("/app/db"), Labels: []string{"stable"}, ParameterVersion: new(int64(1))}); err != nil {
			t.Fatal(err)
		}
		w.cloud.SSM(region).Overwrite(awsssm.PutParameterInput{Name: new("plain"), Value: new("a,b"), Type: "StringList"})
		const shared = "arn:aws:ssm:us-east-1:111111111111:parameter/theirs"
		w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			if !strings.Contains(call.Body, `"`+shared+`"`) {
				return nil
			}
			return &cloud.Reply{Status: http.StatusOK, Body: `{"Parameter":{"Name":"` + shared + `","ARN":"` + shared + `","Type":"String","Value":"shared","Version":4}}`}
		})
		first := map[string]string{"value": `"one"`, "version": "1"}
		w.reads(
			reading{`name = "/app/db"; region = "eu-west-1"; with_decryption = true`, map[string]string{
				"value": `"two"`, "version": "2", "arn": `"` + arn + `"`, "type": `"SecureString"`, "insecure_value": "null", "data_type": `"text"`, "id": `"/app/db"`,
			}},
			reading{`arn = "` + arn + `"`, map[string]string{"value": `"two"`, "name": `"/app/db"`}},
			reading{`name = "` + arn + `"; label = "stable"`, first},
			reading{`name = "` + arn + `:1"`, first},
			reading{`name = "/app/db:stable"; region = "eu-west-1"`, first},
			reading{`name = "` + arn + `"; label = "canary"; default = "x"`, map[string]string{"exists": "false", "insecure_value": "null"}},
			reading{`name = "` + arn + `"; with_decryption = false`, map[string]string{`value != "two" && self.exists`: "true"}},
			reading{`name = "plain"; with_decryption = false`, map[string]string{"value": `"a,b"`, "insecure_value": `"a,b"`}},
			reading{`name = "` + shared + `"`, map[string]string{"value": `"shared"`, "version": "4"}},
		)
		w.cannotRead(`region = "eu-west-1"`, "set name or arn")
		w.cannotRead(`name = "db"; version = 1; label = "stable"`, "cannot be combined")
		w.cannotRead(`name = "db:1"; label = "stable"`, "already selects a version")
		w.cannotRead(`arn = "`+arn+`"; region = "us-east-1"`, "the ARN is in eu-west-1")
		w.cannotRead(`name = "/aws/service/unknown/x"; default = "x"`, "ssm:GetParameter")
	})
}

func TestReadPublicParameterFromMoto(t *testing.T) {
	moto := testenv.StartMoto(t)
	in(t, ssm, func(_ *testing.T, w *world) {
		w.setenv("HOLDFAST_DEV=", "AWS_ENDPOINT_URL="+moto, "AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake")
		w.reads(
			reading{`name = "/aws/service/global-infrastructure/regions/eu-west-1/longName"`, map[string]string{"insecure_value": `"Europe (Ireland)"`}},
			reading{`name = "/missing"; default = "x"`, map[string]string{"exists": "false"}},
		)
	})
}

func TestReadKeyVaultSecrets(t *testing.T) {
	in(t, keyVault, func(_ *testing.T, w *world) {
		w.another().with(w.secret("db", `value = "v"`, `content_type = "text/plain"`, `tags = { a = "1" }`, `expiration_date = "2099-01-01T00:00:00Z"`)).run("apply")
		version := w.other.Look("db").Version
		w.scope = `key_vault_id = "` + vaultID(vault) + `"`
		w.reads(reading{`name = "db"; version = ""`, map[string]string{
			"content_type": `"text/plain"`, "tags": `tomap({ a = "1" })`, "expiration_date": `"2099-01-01T00:00:00Z"`, "not_before_date": "null",
			"id": `"https://my-vault.vault.azure.net/secrets/db/` + version + `"`, "versionless_id": `"https://my-vault.vault.azure.net/secrets/db"`,
			"resource_id": `"` + vaultID(vault) + "/secrets/db/versions/" + version + `"`, "resource_versionless_id": `"` + vaultID(vault) + `/secrets/db"`,
		}}).omits("Warning")

		value := reading{`name = "db"`, map[string]string{"value": `"v"`}}
		w.patchDB(azsecrets.SecretAttributes{NotBefore: new(time.Now().Add(time.Hour))})
		w.reads(value).says("is not valid yet")
		w.patchDB(azsecrets.SecretAttributes{NotBefore: new(time.Unix(0, 0)), Expires: new(time.Unix(60, 0))})
		w.reads(value).says("has expired", "1970-01-01T00:01:00Z")
		w.patchDB(azsecrets.SecretAttributes{Enabled: new(false)})
		w.cannotRead(`name = "db"; default = "x"`, "is disabled")
		w.cannotRead(`name = "db"; version = "../x"`, "is not a version")
	})
}

func TestWrittenAndReadBackInOneApply(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		for round := 1; round <= 2; round++ {
			config := []string{w.secret("written", fmt.Sprintf(`value_wo = "value %d"`, round)), w.secret("generated", fmt.Sprintf("generate = { length = %d }", 30+round))}
			for _, name := range []string{"written", "generated"} {
				config = append(config,
					w.lookup("ephemeral", name, "name = "+w.ref(name)+".name", "version = "+w.ref(name)+".version"),
					w.secret(name+"-ephemeral", "value_wo = "+w.valueOf("ephemeral."+w.ref(name))),
					w.lookup("data", name, "name = "+w.ref(name)+".name"),
					w.secret(name+"-data", "value = "+w.valueOf("data."+w.ref(name))))
			}
			w.with(config...).apply()
			for _, name := range []string{"written", "generated"} {
				source := w.other.Look(name)
				equal(t, "versions", source.Versions, round)
				w.holds(name+"-ephemeral", source.Value, round)
				w.holds(name+"-data", source.Value, round)
			}
		}
	})
}

func TestReadAFlagActOnItAndOverwriteIt(t *testing.T) {
	everywhere(t, func(t *testing.T, w *world) {
		w.other.Put("migrate", "pending")
		w.with(w.lookup("data", "flag", `name = "migrate"`, `default = "pending"`),
			block(`resource "terraform_data" "migration"`, "count = nonsensitive("+w.valueOf("data."+w.ref("flag"))+`) == "pending" ? 1 : 0`),
			w.secret("migrate", adopt, `value = "done"`, "depends_on = [terraform_data.migration]"))
		w.run("apply").says("terraform_data.migration[0]: Creation complete")
		w.holds("migrate", "done", 2)
		w.apply()
		equal(t, "the migration", w.attribute("terraform_data.migration", "id"), absent)
	})
}

func TestDeployKeepsTheCurrentTagOrStartsWithADefault(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(block(`variable "tag"`, "type = string", "default = null"), w.lookup("data", "current", `name = "image"`, `default = "first"`),
			w.secret("image", "insecure_value = coalesce(var.tag, nonsensitive(data."+w.ref("current")+".value))")).apply()
		w.holds("image", "first", 1)
		w.run("apply", "-var=tag=v2")
		w.apply()
		w.holds("image", "v2", 2)
	})
}

func TestWritingADamagedKeyWarnsAndStoresItAsGiven(t *testing.T) {
	key := keys.Make(t, keys.ForSSH["ec"])
	everywhere(t, func(_ *testing.T, w *world) {
		damaged := keys.Damages[0].Do(key)
		variable, _ := json.Marshal(map[string]string{"key": damaged})
		w.write("key.auto.tfvars.json", string(variable))
		declaration := block(`variable "key"`, "ephemeral = true")
		w.with(declaration, w.secret("key", "value_wo = var.key")).apply().says("is given a damaged key", "became spaces", "repair_pem").omits(key[40:60])
		w.holds("key", damaged, 1)
		w.with(declaration, w.secret("key", "value_wo = provider::holdfast::repair_pem(var.key)")).apply().omits("damaged")
		w.holds("key", key, 2)
	})
}
