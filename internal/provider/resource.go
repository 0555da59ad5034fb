package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// secretResource is every store's secret resource. It translates, and lifecycle decides.
type secretResource struct {
	configured

	kind *kind
}

var (
	_ resource.ResourceWithConfigure      = (*secretResource)(nil)
	_ resource.ResourceWithValidateConfig = (*secretResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*secretResource)(nil)
	_ resource.ResourceWithImportState    = (*secretResource)(nil)
)

func (r *secretResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.kind.name
}

// wanted reads a plan, with the write-only value that only the configuration has. Everything else
// comes from the plan, where ignore_changes has been applied.
func (r *secretResource) wanted(plan, config object) lifecycle.Spec {
	return r.kind.spec(plan.with(object{"value_wo": config["value_wo"]}), r.run.defaultTags)
}

func (r *secretResource) prior(ctx context.Context, stored object, data private, diags *diag.Diagnostics) lifecycle.State {
	return r.kind.state(stored, load[lifecycle.Record](ctx, data, recordKey, diags))
}

// keep makes an operation's outcome the instance's state.
func (r *secretResource) keep(ctx context.Context, outcome object, record lifecycle.Record, state *tfsdk.State, data private, diags *diag.Diagnostics) {
	state.Raw = outcome.raw(ctx, state.Schema.Type(), diags)
	save(ctx, data, recordKey, record, diags)
}

func (r *secretResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	plan := objectOf(ctx, req.Plan, diags)
	spec := r.wanted(plan, objectOf(ctx, req.Config, diags))
	address, _, err := r.kind.locate(plan)
	if diags.HasError() || failed(diags, "Invalid location", err) {
		return
	}
	bounded, cancel := plan.deadline(ctx, creating)
	defer cancel()
	var result lifecycle.Result
	manager, err := r.run.manager(bounded, address)
	if err == nil {
		result, err = r.run.newHolder(manager).Create(bounded, spec)
	}
	if failed(diags, "Cannot create "+address.String(), err) && !result.State.Incomplete {
		return
	}
	warn(diags, result.Notices...)
	r.keep(ctx, r.kind.applied(plan, result), result.State.Record, &resp.State, resp.Private, diags)
}

func (r *secretResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	stored := objectOf(ctx, req.State, diags)
	prior := r.prior(ctx, stored, req.Private, diags)
	if diags.HasError() {
		return
	}
	bounded, cancel := stored.deadline(ctx, reading)
	defer cancel()
	var result lifecycle.Result
	manager, err := r.run.manager(bounded, prior.Address)
	if err == nil {
		result, err = manager.Refresh(bounded, prior)
	}
	switch {
	case errors.Is(err, errPending):
	case errors.Is(err, store.ErrNoStore):
		r.run.remember(instance(prior.Holder, prior.Address), nil)
		warnNoStore(diags, prior.Address, err)
	case errors.Is(err, store.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case !failed(diags, "Cannot read "+prior.Address.String(), err):
		r.run.remember(instance(prior.Holder, prior.Address), &result.Secret)
		r.keep(ctx, r.kind.refreshed(stored, prior, result), result.State.Record, &resp.State, resp.Private, diags)
	}
}

func (r *secretResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	plan := objectOf(ctx, req.Plan, diags)
	spec := r.wanted(plan, objectOf(ctx, req.Config, diags))
	stored := objectOf(ctx, req.State, diags)
	prior := r.prior(ctx, stored, req.Private, diags)
	decided := load[lifecycle.Plan](ctx, req.Private, planKey, diags)
	diags.Append(resp.Private.SetKey(ctx, planKey, nil)...)
	if diags.HasError() {
		return
	}
	bounded, cancel := plan.deadline(ctx, updating)
	defer cancel()
	var result lifecycle.Result
	manager, err := r.run.manager(bounded, prior.Address)
	if err == nil {
		result, err = manager.Update(bounded, prior, spec, decided)
	}
	if failed(diags, "Cannot update "+prior.Address.String(), err) {
		if prior.AfterFailure(spec).Form != prior.Form {
			delete(stored, "value")
			delete(stored, "insecure_value")
			resp.State.Raw = stored.raw(ctx, resp.State.Schema.Type(), diags)
		}
		return
	}
	warn(diags, result.Notices...)
	r.keep(ctx, r.kind.applied(plan, result), result.State.Record, &resp.State, resp.Private, diags)
}

func (r *secretResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	stored := objectOf(ctx, req.State, diags)
	var prior lifecycle.State
	if has(ctx, req.Private, recordKey) {
		prior = r.prior(ctx, stored, req.Private, diags)
	} else {
		prior = r.tainted(stored, diags)
	}
	if diags.HasError() {
		return
	}
	ctx, cancel := stored.deadline(ctx, deleting)
	defer cancel()
	var notices []lifecycle.Notice
	manager, err := r.run.manager(ctx, prior.Address)
	if err == nil {
		notices, err = manager.Destroy(ctx, prior)
	}
	warn(diags, notices...)
	failed(diags, "Cannot destroy "+prior.Address.String(), err)
}

func (r *secretResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	bounded, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	result, err := r.importSecret(bounded, req.ID)
	if failed(diags, "Cannot import "+req.ID, err) {
		return
	}
	address := result.State.Address
	imported := object{"name": types.StringValue(address.Name), "origin": originOf(result.State)}.with(r.kind.imported(req.ID, address))
	r.keep(ctx, imported, result.State.Record, &resp.State, resp.Private, diags)
}

func (r *secretResource) importSecret(ctx context.Context, id string) (lifecycle.Result, error) {
	reference, err := r.kind.reference(id)
	if err != nil {
		return lifecycle.Result{}, err
	}
	if err := r.kind.rules.CheckName(reference.Name); err != nil {
		return lifecycle.Result{}, err
	}
	manager, err := r.run.referenced(ctx, reference)
	if err != nil {
		return lifecycle.Result{}, err
	}
	return r.run.newHolder(manager).Import(ctx)
}

// reference reads an import ID: any address of this store, or its short form.
func (k *kind) reference(id string) (store.Reference, error) {
	reference, err := store.ParseReference(id)
	if err != nil && !strings.Contains(id, ":") {
		reference, err = store.ParseReference(k.importID(id))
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
