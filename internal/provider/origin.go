package provider

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Core drops private state in two cases: from the destroy of a tainted instance that it replaces, and from an
// instance whose update the provider did not live to answer. So what no other attribute says, and cannot be
// guessed safely, is also kept in the attribute `origin`. That shows in the plan of no update but the first after
// an import or a move. If a tainted destroy fails, core keeps the private state that it returned, so the record is saved there.

// Older state has only the required fields.
const originFormat, originRequired = "%s %s dev=%t account=%q in=%q", 3

// importedSuffix ends the origin of an import or a move until its first apply.
const importedSuffix = " imported"

func originOf(state lifecycle.State) types.String {
	role := state.Role
	if state.Incomplete && state.IfExists == lifecycle.Adopt {
		role = lifecycle.Guest // it may have recovered a value that it was to keep
	}
	origin := fmt.Sprintf(originFormat, role, state.Holder, state.Place.Dev, state.Place.Account, state.Address.Scope)
	if state.Imported {
		origin += importedSuffix
	}
	return types.StringValue(origin)
}

// appliedOrigin returns the origin that an update leaves.
func appliedOrigin(stored object) types.String {
	return types.StringValue(strings.TrimSuffix(stored.text("origin"), importedSuffix))
}

// originRecord is the inverse of originOf.
func (r *run) originRecord(stored object, diags *diag.Diagnostics) lifecycle.Record {
	record := lifecycle.Record{Marked: !r.noMarks || stored.set("holder")}
	read, err := fmt.Sscanf(stored.text("origin"), originFormat, &record.Role, &record.Holder, &record.Place.Dev, &record.Place.Account, &record.Address.Scope)
	if read != originRequired {
		failed(diags, "Cannot read this resource's state", err)
	}
	return record
}

// located returns the state that the attributes alone give.
func (r *secretResource) located(stored object, diags *diag.Diagnostics) lifecycle.State {
	record := r.run.originRecord(stored, diags)
	reference, err := store.ParseReference(stored.text(r.kind.idAttribute))
	if err != nil { // the store's IDs are not addresses, or the create never learnt its own
		reference, err = r.kind.referenceOf(stored)
		reference.Scope = cmp.Or(record.Address.Scope, reference.Scope) // the arguments may lead elsewhere by now
	}
	failed(diags, "Cannot read this resource's state", err)
	record.Address, record.Place.Account = reference.Address, cmp.Or(reference.Account, record.Place.Account)
	return r.kind.state(stored, record)
}

// tainted rebuilds the state of a tainted instance. One that began by adopting is destroyed only to try
// that again, so it leaves the secret, even if it has been promoted since.
func (r *secretResource) tainted(stored object, diags *diag.Diagnostics) lifecycle.State {
	state := r.located(stored, diags)
	if state.Role == lifecycle.Guest {
		state.OnDestroy, state.Incomplete = lifecycle.KeepSecret, true
	}
	return state
}

// rebuilt is the record of an instance whose update was cut off.
func (r *secretResource) rebuilt(stored object, diags *diag.Diagnostics) lifecycle.Record {
	state := r.located(stored, diags)
	state.Version, state.Unmarked = stored.text("version"), !stored.set("holder")
	state.Imported = strings.HasSuffix(stored.text("origin"), importedSuffix)
	return lifecycle.Rebuilt(state).Record
}

// located returns a set's record without its members, and what each of them starts from.
func (r *setResource) located(stored object, diags *diag.Diagnostics) (record setRecord, member lifecycle.Record) {
	origin := r.run.originRecord(stored, diags)
	location, err := store.ParseLocation(stored.text("id"))
	failed(diags, "Cannot read this resource's state", err)
	location.Scope = cmp.Or(origin.Address.Scope, location.Scope) // which the id abbreviates
	member = lifecycle.Record{Role: origin.Role, Marked: origin.Marked}
	if r.run.noMarks && stored.mayAdopt() {
		member.Role = lifecycle.Guest // a key that was added later may have been adopted
	}
	return setRecord{Location: location, Place: origin.Place, Holder: origin.Holder, Members: map[string]setMember{}}, member
}

// tainted rebuilds a tainted set, which is destroyed only to be created again. It deletes, recoverably,
// only if every key is known to be its own.
func (r *setResource) tainted(stored object, diags *diag.Diagnostics) (object, setRecord) {
	record, member := r.located(stored, diags)
	record.Incomplete = true
	how := lifecycle.Auto
	if member.Role == lifecycle.Guest || stored.text("on_destroy") == string(lifecycle.KeepSecret) {
		how, member.Role, member.Incomplete = lifecycle.KeepSecret, lifecycle.Guest, true
	}
	for key := range stored.elements("versions") {
		record.Members[key] = setMember{Record: member}
	}
	return stored.with(object{"on_destroy": types.StringValue(string(how))}), record
}

// rebuilt is the record of a set whose update was cut off.
func (r *setResource) rebuilt(stored object, diags *diag.Diagnostics) setRecord {
	record, member := r.located(stored, diags)
	if stored.mayAdopt() || r.run.noMarks {
		member.Role = lifecycle.Guest // until a mark says otherwise
	}
	inState, writeOnly := setSpec(stored, nil, record).Members, setArgumentsOf(stored, nil).of(writeOnlyForm(stored))
	versions := stored.elements("versions")
	for key := range versions {
		state := lifecycle.State{Spec: writeOnly, Record: member}
		if spec, found := inState[key]; found {
			state.Spec = spec
		}
		state.Version = versions.text(key)
		record.Members[key] = setMember{Record: lifecycle.Rebuilt(state).Record, Form: state.Form}
	}
	return record
}
