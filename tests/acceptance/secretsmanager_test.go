package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	awssm "github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func (w *world) managed() cloud.Managed { return w.other.(cloud.Managed) }

// secretsManagerScenarios hold for any imitation of AWS, and use names of their own.
var secretsManagerScenarios = map[string]func(*testing.T, *world){
	"rotation": func(t *testing.T, w *world) {
		config := func(extra string) *stack {
			return w.with(w.secret("reverted", `value = "ours"`, extra), w.secret("reverted-wo", `value_wo = "ours"`, extra),
				w.secret("kept", `value = "ours"`, keep, extra), w.secret("kept-wo", `value_wo = "ours"`, keep, extra))
		}
		config("").run("apply")
		for _, name := range []string{"reverted", "reverted-wo", "kept", "kept-wo"} {
			w.other.Put(name, "rotated once")
			w.other.Put(name, "rotated twice") // which leaves the first version without a label
		}
		config(`description = "note"`).apply()
		for _, form := range []string{"", "-wo"} {
			w.holds("reverted"+form, "ours", 4)
			equal(t, "version in state", w.attribute(w.ref("kept"+form), "version"), w.holds("kept"+form, "rotated twice", 3).Version)
		}
	},

	"restore": func(t *testing.T, w *world) {
		w.with(w.secret("restored", `value = "old"`, `tags = { old = "1" }`), w.secret("purged", `value = "old"`, `on_destroy = "purge"`)).run("apply")
		restored, purged := w.managed().ARN("restored"), w.managed().ARN("purged")
		w.run("destroy")
		equal(t, "scheduled", w.managed().Recoverable("restored"), true)
		w.with(w.secret("restored", `value = "new"`), w.secret("purged", `value = "new"`, `on_destroy = "purge"`)).apply()
		w.holds("restored", "new", 2)
		w.tagged("restored", map[string]string{})
		w.heldBy("restored", "owner")
		equal(t, "arn", w.attribute(w.ref("restored"), "arn"), restored)

		w.apply("-replace=" + w.ref("purged")) // the create follows the purge at once
		w.holds("purged", "new", 1)
		equal(t, "arn", w.attribute(w.ref("purged"), "arn"), w.managed().ARN("purged"))
		equal(t, "a new arn", w.managed().ARN("purged") != purged, true)
	},

	"no version": func(t *testing.T, w *world) {
		forms := map[string]string{"generated": "generate = {}", "counted": "value_wo = \"ours\"\nvalue_wo_version = 1", "kept": "value = \"ours\"\n" + keep, "none": ""}
		var config []string
		for form, arguments := range forms {
			w.managed().CreateEmpty("adopted-" + form)
			w.managed().CreateEmpty("imported-" + form)
			config = append(config, w.secret("adopted-"+form, arguments, adopt),
				w.secret("imported-"+form, arguments), block("import", "to = "+w.ref("imported-"+form), `id = "imported-`+form+`"`))
		}
		w.reads(reading{`name = "adopted-none"; default = "x"`, map[string]string{"value": `"x"`, "exists": "false"}})
		w.with(config...).run("apply").says("It has no value yet").omits("will be replaced", "at version .")
		w.settled().omits("Warning")
		for _, how := range []string{"adopted", "imported"} {
			equal(t, how+" and generated", generated.MatchString(w.other.Look(how+"-generated").Value), true)
			w.holds(how+"-counted", "ours", 1)
			w.holds(how+"-kept", "ours", 1)
			w.holds(how+"-none", "", 0)
		}
	},

	"labels and bytes": func(t *testing.T, w *world) {
		w.other.Put("labelled", "previous")
		previous := w.other.Look("labelled").Version
		w.other.Put("labelled", "current")
		if _, err := w.managed().PutSecretValue(t.Context(), &awssm.PutSecretValueInput{SecretId: new("labelled"), SecretString: new("pending"), VersionStages: []string{"AWSPENDING"}}); err != nil {
			t.Fatal(err)
		}
		w.another().with(w.secret("bytes", `value = "ours"`)).run("apply")
		w.managed().PutBinary("bytes", []byte{0xff, 0})
		arn := `"` + w.managed().ARN("labelled") + `"`
		w.reads(
			reading{"name = " + arn, map[string]string{"value": `"current"`, "value_base64": "null", "arn": arn}},
			reading{`name = "labelled"; label = "AWSPREVIOUS"`, map[string]string{"value": `"previous"`, "version": `"` + previous + `"`}},
			reading{`name = "labelled"; label = "AWSPENDING"`, map[string]string{"value": `"pending"`}},
			reading{`name = "labelled"; label = "unused"; default = "x"`, map[string]string{"value": `"x"`, "exists": "false"}},
			reading{`name = "bytes"`, map[string]string{"value": "null", "value_base64": `"/wA="`, "exists": "true"}},
		)
	},

	"binary write": func(_ *testing.T, w *world) {
		w.with(w.secret("text", `value = "ours"`), w.secret("text-kept", `value = "ours"`, keep), w.labelled("ignored", "text-ignored", `value = "ours"`, "lifecycle { ignore_changes = [value] }")).run("apply")
		for _, name := range []string{"text", "text-kept", "text-ignored"} {
			w.managed().PutBinary(name, []byte{0xff, 0})
		}
		w.run("apply", "-refresh-only")
		w.apply()
		w.holds("text", "ours", 3)
		w.holds("text-kept", "\xff\x00", 2)
		w.holds("text-ignored", "\xff\x00", 2)
	},
}

func TestSecretsManager(t *testing.T) {
	t.Parallel()
	for name, scenario := range secretsManagerScenarios {
		t.Run(name, func(t *testing.T) { in(t, secretsManager, scenario) })
	}
}

func TestSecretsManagerOnMoto(t *testing.T) {
	t.Parallel()
	moto := testenv.StartMoto(t)
	for name, scenario := range secretsManagerScenarios {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, testenv.Terraform, secretsManager)
			w.other = cloud.NewManaged(t, moto, region, "fake", "fake")
			w.setenv("HOLDFAST_DEV=", "AWS_ENDPOINT_URL="+moto, "AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake")
			scenario(t, w)
		})
	}
}

// This is no scenario, since moto cannot clear a description.
func TestRestoredSecretLosesItsOldSettings(t *testing.T) {
	in(t, secretsManager, func(t *testing.T, w *world) {
		w.with(w.secret("db", `value = "old"`, `description = "old"`, `kms_key_id = "alias/gone"`)).run("apply")
		w.run("destroy")
		w.with(w.secret("db", `value = "new"`)).apply()
		settings := w.holds("db", "new", 2).Settings
		equal(t, "settings", settings["description"]+settings["kms_key_id"], "")
	})
}

func TestRecoveryWindowReachesTheDelete(t *testing.T) {
	in(t, secretsManager, func(t *testing.T, w *world) {
		w.refuses(mistake{"recovery_window_in_days = 0", `set on_destroy = "purge"`}, mistake{"recovery_window_in_days = 31", "from 7 to 30"})
		config := func(days int) *stack {
			return w.with(w.secret("db", `value = "v"`, fmt.Sprint("recovery_window_in_days = ", days)), w.secret("usual", `value = "v"`))
		}
		config(7).run("apply")
		config(9).apply()
		w.holds("db", "v", 1)
		w.run("taint", w.ref("db"))
		w.run("apply")
		w.run("destroy")
		var windows []bool
		for _, call := range w.cloud.Calls() {
			if call.Op == "DeleteSecret" {
				equal(t, "a window of 9 days in "+call.Body, strings.Contains(call.Body, `"RecoveryWindowInDays":9`), strings.Contains(call.Body, ":db-"))
				windows = append(windows, strings.Contains(call.Body, "Recovery"))
			}
		}
		equal(t, fmt.Sprint("two deletes, and one with AWS's own window, in ", windows), len(windows) == 2 && slices.Contains(windows, false), true)
	})
}

func TestSecretThatAServiceOwnsIsOnlyRead(t *testing.T) {
	in(t, secretsManager, func(t *testing.T, w *world) {
		name := w.member("db")
		w.other.Put(name, "theirs")
		// The dev server has no services that own secrets.
		entry := fmt.Sprintf(`{"Name":%q,"ARN":%q,"OwningService":"rds","VersionIdsToStages":{%q:["AWSCURRENT"]}}`, name, w.managed().ARN(name), w.other.Look(name).Version)
		w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			switch {
			case call.Op == "ListSecrets":
				return &cloud.Reply{Status: http.StatusOK, Body: `{"SecretList":[` + strings.Replace(entry, "VersionIds", "SecretVersions", 1) + "]}"}
			case call.Op == "DescribeSecret" && strings.Contains(call.Body, name):
				return &cloud.Reply{Status: http.StatusOK, Body: entry}
			case strings.Contains(call.Body, `"rds!db-1"`):
				return &cloud.Reply{Status: http.StatusOK, Body: `{"Name":"rds!db-1","VersionId":"1","SecretString":"password"}`}
			}
			return nil
		})
		const refusal = "is maintained by the store for something else"
		w.with(w.labelled("db", name, `value = "ours"`, adopt)).fails("plan").says(refusal)
		w.with(w.labelled("db", name), block("import", "to = "+w.ref("db"), `id = "`+name+`"`)).fails("plan").says(refusal)
		w.reads(reading{`name = "rds!db-1"`, map[string]string{"value": `"password"`}})
		w.with(w.set(`values = { a = "1" }`, `prune = "always"`)).apply()
		w.run("destroy")
		equal(t, "tags", len(w.holds(name, "theirs", 1).Tags), 0)
	})
}

// hashicorp/aws takes three calls for each secret and its version.
func TestUnchangedSecretIsOnlyDescribed(t *testing.T) {
	in(t, secretsManager, func(t *testing.T, w *world) {
		w.with(w.many(100, twoTags)).run("apply")
		calls, _ := w.planCalls()
		equal(t, "calls", fmt.Sprint(calls), "map[DescribeSecret:100 GetCallerIdentity:1]")
	})
}

func TestImportOfAPartialARNTakesNoOtherSecret(t *testing.T) {
	in(t, secretsManager, func(_ *testing.T, w *world) {
		w.other.Put("prod", "theirs")
		arn := w.managed().ARN("prod")
		w.with(w.secret("prod")).fails("import", w.ref("prod"), arn[:len(arn)-6]+"secret").says("no secret has the ARN")
		w.run("import", w.ref("prod"), arn)
	})
}
