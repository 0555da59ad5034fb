package acceptance

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func TestTypeFollowsTheValuesForm(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		for i, step := range [][2]string{
			{`insecure_value = "v"`, "String"},
			{`value = "v"`, "SecureString"},
			{`insecure_value = "v"`, "String"},
			{`value_wo = "v"`, "SecureString"},
		} {
			w.with(w.secret("db", step[0])).apply()
			equal(t, "type with "+step[0], w.holds("db", "v", i+1).Settings["type"], step[1])
		}
		equal(t, "arn", w.attribute(w.ref("db"), "arn"), "arn:aws:ssm:us-east-1:000000000000:parameter/db")
	})
}

func TestEncryptedValueIsNeverExposed(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		encrypt := func() {
			w.cloud.SSM(region).Overwrite(awsssm.PutParameterInput{Name: new("db"), Value: new("their-secret"), Type: "SecureString"})
		}
		w.with(w.secret("db", `insecure_value = "ours"`)).run("apply")
		encrypt()
		w.run("apply", "-refresh-only").omits("their-secret")
		output{t, w.read("terraform.tfstate")}.omits("their-secret")
		w.apply().omits("their-secret")
		equal(t, "type", w.holds("db", "ours", 3).Settings["type"], "String")

		w.with(w.secret("db", `insecure_value = "ours"`, `on_drift = "keep"`)).run("apply")
		encrypt()
		w.with(w.secret("db", `insecure_value = "ours"`, `on_drift = "keep"`, `description = "note"`)).apply().omits("their-secret")
		equal(t, "type", w.holds("db", "their-secret", 5).Settings["type"], "SecureString")
		w.with(w.secret("db", `insecure_value = "ours"`, `on_drift = "keep"`, `type = "String"`)).fails("plan").says("would store an encrypted value in the clear")
	})
}

func TestUnnamedSettingsSurviveAWrite(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.cloud.SSM(region).Overwrite(awsssm.PutParameterInput{
			Name: new("db"), Value: new("x"), Type: "SecureString", KeyId: new("alias/theirs"), Tier: "Advanced", Description: new("theirs"), AllowedPattern: new("x+"),
		})
		large := strings.Repeat("x", 5000)
		w.with(w.secret("db", `if_exists = "adopt"`, `value = "`+large+`"`)).apply()
		settings := w.holds("db", large, 2).Settings
		equal(t, "settings", strings.Join([]string{settings["key_id"], settings["tier"], settings["description"], settings["allowed_pattern"]}, " "), "alias/theirs Advanced theirs x+")

		w.with(w.secret("db", `if_exists = "adopt"`, `value = "`+large+`"`, `tier = "Intelligent-Tiering"`, `description = " theirs "`)).apply()
		w.holds("db", large, 2)
		w.with(w.secret("db", `value = "x"`, `tier = "Standard"`)).fails("plan").says("cannot move a parameter from the Advanced tier")
		w.with(w.secret("db", `value = "x"`, `data_type = "aws:ec2:image"`)).fails("plan").says("cannot change a parameter's data type")
		w.with(w.secret("db", `value = "refused-by-pattern"`)).fails("apply").says("allowed_pattern").omits("refused-by-pattern")
	})
}

func TestWriterBetweenReadAndEditEndsUpCurrent(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		w.with(w.secret("db", "generate = {}")).run("apply")
		var raced atomic.Bool
		w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			if call.Op == "PutParameter" && !raced.Swap(true) {
				w.other.Put("db", "theirs")
			}
			return nil
		})
		w.with(w.secret("db", "generate = {}", `description = "note"`)).apply()
		equal(t, "description", w.holds("db", "theirs", 4).Settings["description"], "note")
		equal(t, "version in state", w.attribute(w.ref("db"), "version"), "4")
		w.settled().says("was changed outside")
	})
}

func TestDeleteAtSaysThatItDeletes(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `value = "v"`, `tier = "Advanced"`, `delete_at = "2099-01-01T01:00:00+01:00"`, `notify_before = "48h"`)).
			apply().says("will be deleted by the store", "2099-01-01T01:00:00+01:00")
		w.settled().omits("Warning")
	})
}

func label(name, version string) string {
	return block(`resource "holdfast_ssm_parameter_label" "`+name+`"`, "name = "+ssm.ref("db")+".name", `label = "`+name+`"`, "version = "+version)
}

// selects checks the value that a label selects, which is empty without the label.
func (w *world) selects(label, want string) {
	w.t.Helper()
	var got string
	if read, err := w.cloud.SSM(region).GetParameter(w.t.Context(), &awsssm.GetParameterInput{Name: new("db:" + label)}); err == nil {
		got = *read.Parameter.Value
	}
	equal(w.t, label, got, want)
}

func TestCanaryAndStableLabels(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		release := func(value, stable string) *stack {
			return w.with(w.secret("db", `insecure_value = "`+value+`"`), label("canary", ssm.ref("db")+".version"), label("stable", stable))
		}
		release("v1", "1").apply()
		release("v2", "1").apply().says("0 added, 2 changed, 0 destroyed")
		w.holds("db", "v2", 2)
		w.selects("stable", "v1")
		w.selects("canary", "v2")
		release("v2", "9").fails("apply").says("ParameterVersionNotFound")
		release("v2", "2").apply()
		w.selects("stable", "v2")

		move := func(version int64) {
			if _, err := w.cloud.SSM(region).LabelParameterVersion(w.t.Context(), &awsssm.LabelParameterVersionInput{Name: new("db"), Labels: []string{"stable"}, ParameterVersion: &version}); err != nil {
				w.t.Fatal(err)
			}
		}
		move(1)
		w.apply()
		w.selects("stable", "v2")

		move(1)
		w.with(w.secret("db", `insecure_value = "v2"`)).apply("-refresh=false")
		w.selects("canary", "")
		w.selects("stable", "v1")
		release("v2", "2").apply().says("The label stable of", "will be moved")
	})
}

func TestLabelOutlivesItsParametersReplacement(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.with(w.secret("db", `insecure_value = "v1"`), label("canary", ssm.ref("db")+".version")).run("apply")
		w.apply("-replace=" + w.ref("db"))
		w.selects("canary", "v1")
		w.with(w.secret("db", `insecure_value = "v1"`), label("canary", "1\n"+createFirst)).apply("-replace=holdfast_ssm_parameter_label.canary")
		w.run("taint", "holdfast_ssm_parameter_label.canary")
		w.apply()
		w.selects("canary", "v1")
		w.with(w.secret("db", `insecure_value = "v1"`), label("aws-first", "1")).fails("plan").says("is not a label")
	})
}

func TestValueEncryptedAfterTheRefreshIsNeverExposed(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		const note, tags, plain = `description = "note"`, `tags = { a = "1" }`, `type = "String"`
		for i, test := range []struct {
			value, edit string
			refused     bool
		}{
			{`insecure_value = "ours"`, note, false},
			{`insecure_value = "ours"`, tags, false},
			{`insecure_value = "ours"` + "\n" + plain, note, true},
			{`value = "ours"` + "\n" + plain + "\nlifecycle { ignore_changes = [value] }", note, true},
		} {
			name := fmt.Sprint("s", i)
			s := w.another().with(w.secret(name, test.value))
			s.run("apply")
			s.with(w.secret(name, test.value, test.edit)).plan()
			w.cloud.SSM(region).Overwrite(awsssm.PutParameterInput{Name: &name, Value: new("their-secret"), Type: "SecureString"})
			if test.refused {
				s.fails("apply", planFile).says("would store an encrypted value in the clear")
			} else {
				s.run("apply", planFile)
			}
			if strings.Contains(test.value, "ignore_changes") {
				s.fails("apply").says("would store an encrypted value in the clear")
			}
			seen := w.other.Look(name)
			equal(t, name, seen.Value+" "+seen.Settings["type"], "their-secret SecureString")
		}
	})
}

func TestImportFromAnotherRegion(t *testing.T) {
	in(t, ssm, func(_ *testing.T, w *world) {
		w.cloud.SSM("eu-west-1").Put("db", "live-secret")
		imports := block("import", "to = "+w.ref("db"), `id = "arn:aws:ssm:eu-west-1:000000000000:parameter/db"`)
		w.with(imports, w.secret("db")).fails("plan").says("it was written in eu-west-1")
		w.with(imports).run("plan", "-generate-config-out=generated.tf")
		output{w.t, w.read("generated.tf")}.says(`region = "eu-west-1"`).omits("live-secret")
		w.apply().says("1 imported", "0 destroyed")
	})
}
