package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// ModifyPlan runs twice for a change: at plan, and again during the apply, in a new process with the
// unknowns resolved. What the first showed as known must come out the same, and only the second's
// private state reaches Update.
func (r *secretResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	planned, replace := r.plan(ctx, objectOf(ctx, req.State, diags), objectOf(ctx, req.Plan, diags), objectOf(ctx, req.Config, diags), resp.Private, diags)
	if resp.RequiresReplace = replace; planned != nil && !diags.HasError() {
		resp.Plan.Raw = planned.raw(ctx, resp.Plan.Schema.Type(), diags)
	}
}

// plan returns the planned object, and the arguments that replace it. stored is empty for a create, and
// proposed for a destroy.
func (r *secretResource) plan(ctx context.Context, stored, proposed, config object, data private, diags *diag.Diagnostics) (_ object, replace path.Paths) {
	p := planner{secretResource: r, diags: diags, stored: stored, plan: proposed}
	if len(stored) > 0 {
		p.prior = r.prior(ctx, stored, data, diags)
	}
	if diags.HasError() || failed(diags, "Invalid default_tags", r.kind.checkTags("the provider's default_tags", r.run.defaultTags)) {
		return nil, nil
	}
	bounded, cancel := proposed.deadline(ctx, reading)
	defer cancel()
	if len(proposed) == 0 {
		p.destroy(bounded)
		return nil, nil
	}

	p.spec = r.wanted(proposed, config)
	if len(stored) == 0 {
		// A plan without a state is the create half of a replacement, whose name is bound to be taken.
		// Only here does a forced one show, and core passes on errors from here but not warnings.
		replaces := has(ctx, data, planKey)
		if replaces {
			refuseReplacement(diags, proposed.text("name"), load[lifecycle.Plan](ctx, data, planKey, diags).AgainstReplacing)
		}
		p.create(bounded, !replaces)
		return p.plan, nil
	}
	decided, replace := p.update(bounded)
	save(ctx, data, planKey, decided, diags)
	return p.plan, replace
}

// wasRefreshed reports whether this process has read the instance, so that planning it takes no look.
func (r *secretResource) wasRefreshed(ctx context.Context, data private) bool {
	record := load[lifecycle.Record](ctx, data, recordKey, new(diag.Diagnostics))
	_, refreshed := r.run.recall(instance(record.Holder, record.Address))
	return refreshed
}

// planner plans one instance.
type planner struct {
	*secretResource
	diags *diag.Diagnostics

	stored, plan object
	prior        lifecycle.State
	spec         lifecycle.Spec
}

func (p *planner) report(address store.Address, notices []lifecycle.Notice, err error) {
	if !failed(p.diags, "Cannot plan "+address.String(), err) {
		warn(p.diags, notices...)
	}
}

// offline returns a manager that can check a spec and call nothing.
func (p *planner) offline(address store.Address) lifecycle.Manager {
	return lifecycle.Manager{Rules: p.kind.rules, Address: address, NoMarks: p.run.noMarks}
}

// compute sets the computed attributes.
func (p *planner) compute(secret identity, holder types.String) {
	p.plan = p.plan.with(p.kind.identify(p.plan, secret)).with(object{"holder": p.run.holder(p.kind.store, holder), "tags_all": p.run.allTags(p.plan)})
}

func (p *planner) create(ctx context.Context, look bool) {
	unknown := types.StringUnknown()
	p.compute(identity{name: unknown, id: unknown, version: unknown}, unknown)
	p.plan["origin"] = unknown
	address, known, err := p.kind.locate(p.plan)
	if failed(p.diags, "Invalid location", err) {
		return
	}
	if known && look && !p.plan.unknown("if_exists") {
		// Signing in may depend on something that this apply does first.
		manager, err := p.run.manager(ctx, address)
		if err == nil {
			notices, err := manager.PlanCreate(ctx, p.spec)
			p.report(manager.Address, notices, err)
			return
		}
		warnUnopened(p.diags, err)
	}
	notices, err := p.offline(address).CheckUnseen(p.spec, p.plan.mayAdopt())
	p.report(address, notices, err)
}

func (p *planner) destroy(ctx context.Context) {
	if manager, err := p.run.manager(ctx, p.prior.Address); err == nil {
		p.run.leaving.add(instance(p.prior.Holder, p.prior.Address))
		warn(p.diags, manager.PlanDestroy(ctx, p.prior, func(id string) bool { return p.run.leaving.has(instance(id, p.prior.Address)) })...)
	}
}

// before returns the arguments of the last apply. After an import there are none, and a region that came
// from its ID must not pass for one that was taken out.
func (p *planner) before() object {
	if p.prior.Imported && p.kind.scope.required == nil {
		return nil
	}
	return p.stored
}

func (p *planner) update(ctx context.Context) (decided lifecycle.Plan, replace path.Paths) {
	address := p.prior.Address
	known, replace, err := p.run.relocation(ctx, p.kind, address, p.before(), p.plan)
	if failed(p.diags, "Cannot plan "+address.String(), err) {
		return decided, nil
	}
	found, refreshed := p.run.recall(instance(p.prior.Holder, address))
	if replace != nil {
		if !refreshed {
			warnRelocated(p.diags, address)
		}
		// Core drops the warnings of a replacement's second half, so they are given here.
		p.destroy(ctx)
		p.create(ctx, true)
		return decided, replace
	}

	var notices []lifecycle.Notice
	manager, err := p.run.manager(ctx, address)
	if err == nil && !refreshed {
		found, err = manager.Look(ctx, p.prior, p.spec)
	}
	switch {
	case err == nil:
		decided, notices, err = manager.PlanUpdate(ctx, p.prior, p.spec, found)
	case errors.Is(err, errPending):
		_, err = p.offline(address).CheckUnseen(p.spec, true)
	}
	p.report(address, notices, err)
	if !known {
		decided.NewVersion = true
		warnLocationUnknown(p.diags, address)
	}

	secret := identity{name: types.StringValue(address.Name), id: p.stored[p.kind.idAttribute].(types.String), version: types.StringValue(p.prior.Version)}
	p.compute(secret, types.StringValue(p.prior.Holder))
	p.plan["origin"] = appliedOrigin(p.stored)
	if decided.NewVersion = decided.NewVersion || decided.Volatile && !p.plan.equal(p.stored); decided.NewVersion {
		secret.version = types.StringUnknown()
		p.compute(secret, types.StringValue(p.prior.Holder))
	}
	return decided, nil
}
