package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func (r *secretResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags, id := &resp.Diagnostics, req.ID
	reference, err := r.kind.reference(id)
	if id == "" && req.Identity != nil {
		reference, err = r.kind.referenceOf(objectOf(ctx, req.Identity, diags))
		id = reference.String()
	}
	var result lifecycle.Result
	if err == nil {
		result, err = r.importSecret(ctx, reference)
	}
	if failed(diags, "Cannot import "+id, err) {
		return
	}
	imported := r.kind.locating(id, result.State.Address).with(object{"origin": originOf(result.State)})
	r.keep(ctx, imported, result.State, instanceData{&resp.State, resp.Identity, resp.Private}, diags)
}

func (r *secretResource) importSecret(ctx context.Context, reference store.Reference) (lifecycle.Result, error) {
	ctx, cancel := store.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	if err := r.kind.rules.CheckName(reference.Name); err != nil {
		return lifecycle.Result{}, err
	}
	manager, err := r.run.referenced(ctx, reference)
	if err != nil {
		return lifecycle.Result{}, err
	}
	manager.Holder = r.holders.next(manager.Rules, manager.Address)
	return manager.Import(ctx)
}

// locating returns the arguments that say where the secret with this import ID is.
func (k *kind) locating(id string, address store.Address) object {
	return object{"name": types.StringValue(address.Name)}.with(k.scope.imported(id, address))
}

// reference reads an import ID: any address of this store, or its short form.
func (k *kind) reference(id string) (store.Reference, error) {
	reference, err := store.ParseReference(id)
	if err != nil && !strings.Contains(id, ":") {
		reference, err = store.ParseReference(string(k.store) + ":" + id)
	}
	switch {
	case err != nil:
		return reference, err
	case reference.Kind != k.store:
		return reference, fmt.Errorf("%s is in another kind of store than holdfast_%s manages", id, k.name)
	case reference.Profile != "":
		return reference, errors.New("an import uses the provider's credentials\nRemove the profile from the ID, and choose a provider alias that has it")
	}
	return reference, nil
}
