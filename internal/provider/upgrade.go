package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// flagsV1 is how format 1 of private state described a record. The rest of the record is the same in both formats.
type flagsV1 struct {
	Marked, Unmarked                  bool
	Imported, Incomplete, Unconfirmed bool
	Unverified, Rebuilt, Foreign      bool
	WriteOnly                         bool `json:"write_only"`
}

func (f flagsV1) upgrade(saved *lifecycle.Saved, mayAdopt bool) {
	switch {
	case f.Unconfirmed:
		saved.Phase = lifecycle.Unconfirmed
	case f.Incomplete:
		saved.Phase = lifecycle.Incomplete
	case f.Imported:
		saved.Phase = lifecycle.Imported
	}
	switch {
	case f.Marked && f.Unmarked:
		saved.Mark = lifecycle.MarkLost
	case f.Marked:
		saved.Mark = lifecycle.Marked
	}
	switch {
	case f.Foreign:
		saved.Writer = lifecycle.Outsider
	case f.Incomplete && mayAdopt:
		saved.Writer = lifecycle.Accepted
	}
	switch {
	case f.Rebuilt:
		saved.LastSeen = lifecycle.Rebuilt
	case f.Unverified:
		saved.LastSeen = lifecycle.Unverified
	}
	if f.WriteOnly && saved.Form == lifecycle.NoValue {
		saved.Form = lifecycle.WriteOnly
	}
}

// loadSaved returns a secret's record in the current format.
func loadSaved(ctx context.Context, stored tf.Object, data private, diags *diag.Diagnostics) lifecycle.Saved {
	record := loadVersioned[lifecycle.Saved](ctx, data, recordKey, diags)
	if record.Format == 1 {
		load[flagsV1](ctx, data, recordKey, diags).upgrade(&record.Data, mayAdopt(stored))
	}
	return record.Data
}

// loadSetRecord returns a set's record in the current format.
func loadSetRecord(ctx context.Context, stored tf.Object, data private, diags *diag.Diagnostics) setRecord {
	record := loadVersioned[setRecord](ctx, data, recordKey, diags)
	if record.Format == 1 {
		for key, flags := range load[struct{ Members map[string]flagsV1 }](ctx, data, recordKey, diags).Members {
			member := record.Data.Members[key]
			flags.WriteOnly = false // a member has always recorded its form
			flags.upgrade(&member.Saved, mayAdopt(stored))
			record.Data.Members[key] = member
		}
	}
	return record.Data
}
