package provider

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// When core replaces a tainted instance, it destroys it with the private state of the create, which has
// none. So what a destroy needs, and no other attribute says, is also kept in the attribute `origin`.
// That never changes, and so never shows in the plan of an update. If the destroy fails, core keeps the
// private state that it returned, so the record that was rebuilt is saved there.

// Older state has only the required fields.
const originFormat, originRequired = "%s %s dev=%t account=%q in=%q", 3

func originOf(state lifecycle.State) types.String {
	role := state.Role
	if state.Incomplete && state.IfExists == lifecycle.Adopt {
		role = lifecycle.Guest // it may have recovered a value that it was to keep
	}
	return types.StringValue(fmt.Sprintf(originFormat, role, state.Holder, state.Place.Dev, state.Place.Account, state.Address.Scope))
}

// originRecord is the inverse of originOf.
func (r *run) originRecord(stored object, diags *diag.Diagnostics) lifecycle.Record {
	record := lifecycle.Record{Marked: !r.noMarks}
	read, err := fmt.Sscanf(stored.text("origin"), originFormat, &record.Role, &record.Holder, &record.Place.Dev, &record.Place.Account, &record.Address.Scope)
	if read != originRequired {
		failed(diags, "Cannot read this resource's state", err)
	}
	return record
}

// tainted rebuilds the state of a tainted instance. One that began by adopting is destroyed only to try
// that again, so it leaves the secret, even if it has been promoted since.
func (r *secretResource) tainted(stored object, diags *diag.Diagnostics) lifecycle.State {
	record := r.run.originRecord(stored, diags)
	reference, err := store.ParseReference(stored.text(r.kind.idAttribute))
	if err != nil { // the store's IDs are not addresses
		reference, err = r.kind.referenceOf(stored)
		reference.Scope = cmp.Or(record.Address.Scope, reference.Scope) // the arguments may lead elsewhere by now
	}
	failed(diags, "Cannot read this resource's state", err)
	record.Address, record.Place.Account = reference.Address, cmp.Or(reference.Account, record.Place.Account)
	state := r.kind.state(stored, record)
	if record.Role == lifecycle.Guest {
		state.OnDestroy, state.Incomplete = lifecycle.KeepSecret, true
	}
	return state
}
