package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// relocation says whether the planned location is known, and which arguments make it a new one.
// Nothing else replaces a secret.
func (r *run) relocation(ctx context.Context, k *kind, was store.Address, stored, plan tf.Object) (known bool, changed path.Paths, err error) {
	spelled, known, err := k.locate(plan)
	if err != nil {
		return false, nil, err
	}
	if !plan.Unknown("name") && k.Rules.Canonical(spelled.Name) != k.Rules.Canonical(was.Name) {
		changed = append(changed, path.Root("name"))
	}
	if r.pending[was.Kind] || k.scopeUnknown(plan) {
		return false, changed, nil
	}
	before, _, _ := k.locate(stored)
	moved, err := r.rescoped(ctx, was, spelled, before.Scope)
	if moved {
		for name := range k.Scope.Arguments {
			changed = append(changed, path.Root(name))
		}
	}
	return known, changed, err
}

// rescoped reports whether the arguments now give another region, vault or mount. It returns an error if the arguments
// are unchanged but resolve to another scope, as when AWS_REGION has changed.
func (r *run) rescoped(ctx context.Context, was, spelled store.Address, spelledBefore string) (bool, error) {
	resolved, err := r.stores.Resolve(ctx, spelled)
	if err == nil {
		was, err = r.stores.Resolve(ctx, was) // the old address is unresolved only after a move from another provider
	}
	if err != nil || resolved.Scope == was.Scope {
		return false, err
	}
	if spelledBefore == spelled.Scope {
		return false, fmt.Errorf("it was written in %s, and the provider's settings or environment now lead to %s\n"+
			"Restore the earlier settings, or name the region, vault or mount in the resource: %[1]s to keep the secret, or %[2]s to replace it", was.Scope, resolved.Scope)
	}
	return true, nil
}

// warnNoStore explains a refresh that changes nothing: only the store can say that a secret is gone.
func warnNoStore(diags *diag.Diagnostics, address store.Address, err error) {
	diags.AddWarning(address.String()+" is in a store that cannot be found", printable(err.Error())+"\nIt stays in state.")
}

func warnLocationUnknown(diags *diag.Diagnostics, was store.Address) {
	diags.AddWarning("A secret's location is not known until the apply", fmt.Sprintf(
		"The plan assumes that it is still %s, and updates it in place. If it turns out to be another, the apply stops before touching the secret, "+
			"and the next plan shows the replacement.", was))
}

// warnRelocated explains the error with which core stops an update that has become a replacement.
func warnRelocated(diags *diag.Diagnostics, was store.Address) {
	diags.AddWarning(was.String()+" has a new location",
		`That replaces it. If this is an apply whose plan showed an update, the location was unknown then: core now stops with an "inconsistent final plan", `+
			"and the secret is untouched. Plan again to see the replacement.")
}
