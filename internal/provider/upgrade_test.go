package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// TestStored, in cmd/holdfast, opens whole states. This has the flags that a settled state never shows.
func TestPrivateStateOfFormat1(t *testing.T) {
	type states struct {
		lifecycle.Phase
		lifecycle.Mark
		lifecycle.Writer
		lifecycle.LastSeen
	}
	const common = `"holder":"h","role":"guest","version":"3","created":"2026-01-02T03:04:05Z","written":"2026-01-01T00:00:00Z","yielded":["team"]`
	adopting := tf.Object{"if_exists": types.StringValue("adopt")}
	for flags, want := range map[string]states{
		`"marked":true`:                        {Mark: lifecycle.Marked},
		`"marked":true,"unmarked":true`:        {Mark: lifecycle.MarkLost},
		`"imported":true,"unverified":true`:    {Phase: lifecycle.Imported, LastSeen: lifecycle.Unverified},
		`"incomplete":true`:                    {Phase: lifecycle.Incomplete, Writer: lifecycle.Accepted},
		`"incomplete":true,"unconfirmed":true`: {Phase: lifecycle.Unconfirmed, Writer: lifecycle.Accepted},
		`"foreign":true,"rebuilt":true`:        {Writer: lifecycle.Outsider, LastSeen: lifecycle.Rebuilt},
	} {
		var diags diag.Diagnostics
		record := "{" + common + "," + flags + `,"write_only":true}`
		single := loadSaved(t.Context(), adopting, rawPrivate{recordKey: []byte(`{"format":1,"data":` + record + "}")}, &diags)
		set := loadSetRecord(t.Context(), adopting, rawPrivate{recordKey: []byte(`{"format":1,"data":{"members":{"a":` + record + "}}}")}, &diags)
		for _, got := range []lifecycle.Saved{single, set.Members["a"].Saved} {
			if (states{got.Phase, got.Mark, got.Writer, got.LastSeen}) != want || got.Holder != "h" || got.Role != lifecycle.Guest ||
				got.Version != "3" || got.Created.IsZero() || got.Written.IsZero() || len(got.Yielded) != 1 {
				t.Errorf("%s: got %+v, want %+v", flags, got, want)
			}
		}
		if single.Form != lifecycle.WriteOnly || diags.HasError() {
			t.Errorf("%s: the form is %q: %v", flags, single.Form, diags)
		}
	}
}
