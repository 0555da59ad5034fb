package provider

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// ModifyPlan runs twice for a change, as that of a single secret does.
func (r *setResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	p := setPlanner{run: r.run, diags: diags}
	if !req.State.Raw.IsNull() {
		p.stored = objectOf(ctx, req.State, diags)
		p.record = r.record(ctx, p.stored, req.Private, diags)
	}
	if diags.HasError() {
		return
	}
	if req.Plan.Raw.IsNull() {
		p.destroy(ctx)
		return
	}
	p.plan, p.args = setArgs(ctx, req.Plan, req.Config, diags)
	p.plan = p.plan.with(object{"tags_all": r.run.allTags(p.plan)})

	if req.State.Raw.IsNull() {
		// A plan without a state is the create half of a replacement, whose names are bound to be taken.
		replaces := has(ctx, req.Private, planKey)
		if replaces {
			refuseReplacement(diags, p.plan.text("location"), load[setDecision](ctx, req.Private, planKey, diags).AgainstReplacing)
		}
		p.create(ctx, !replaces)
	} else {
		var decided setDecision
		decided, resp.RequiresReplace = p.update(ctx)
		save(ctx, resp.Private, planKey, decided, diags)
	}
	if !diags.HasError() {
		resp.Plan.Raw = p.plan.raw(ctx, resp.Plan.Schema.Type(), diags)
	}
}

// setDecision goes from the apply's own plan to Update.
type setDecision struct {
	Keys lifecycle.SetPlan `json:"keys"`
	// WithoutWriteOnly says that the plan saw no values_wo.
	WithoutWriteOnly bool   `json:"without_write_only,omitzero"`
	AgainstReplacing string `json:"against_replacing,omitempty"`
}

type setPlanner struct {
	run   *run
	diags *diag.Diagnostics

	stored, plan object
	args         object // the plan, with values_wo
	record       setRecord
}

// keysUnknown reports whether it is not known yet which keys there are.
func (p *setPlanner) keysUnknown() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(setMaps)), func(name string) bool { return p.args[name].IsUnknown() })
}

func (p *setPlanner) report(location store.Location, notices []lifecycle.Notice, err error) {
	err = errors.Join(err, kindOf(location).checkTags("the provider's default_tags", p.run.defaultTags))
	if p.run.noMarks && pruneOf(p.plan) != lifecycle.PruneNever {
		err = errors.Join(err, errors.New("prune tells other resources' secrets by their holder marks, so it cannot go with holder_tags = false"))
	}
	if !failed(p.diags, "Cannot plan "+location.String(), err) {
		warn(p.diags, notices...)
	}
}

func (p *setPlanner) create(ctx context.Context, look bool) {
	spec, unknown := setSpec(p.args, p.run.defaultTags, setRecord{}), types.StringUnknown()
	versions := object{}
	for key := range spec.Members {
		versions[key] = unknown
	}
	p.plan = p.plan.with(object{"id": unknown, "origin": unknown, "holder": unknown, "versions": stringMap(versions), "unlisted": types.ListUnknown(types.StringType)})
	if p.keysUnknown() {
		p.plan["versions"] = types.MapUnknown(types.StringType)
	}
	location, err := store.ParseLocation(p.plan.text("location"))
	if err != nil {
		return // it is unknown, or validation would have refused it
	}
	var notices []lifecycle.Notice
	set, openErr := p.run.set(ctx, location, "", p.plan.timeout(reading))
	if warnUnopened(p.diags, openErr); openErr == nil && look && !p.plan.unknown("if_exists") {
		_, notices, err = set.Plan(ctx, lifecycle.SetState{}, spec, nil)
	} else {
		notices, err = offlineSet(location, p.run.noMarks).CheckUnseen(ctx, spec, p.plan.mayAdopt())
	}
	p.report(location, notices, err)
}

func (p *setPlanner) destroy(ctx context.Context) {
	set, err := p.run.set(ctx, p.record.Location, p.record.Holder, p.stored.timeout(reading))
	if err != nil {
		return
	}
	prior := setState(p.stored, p.record)
	for key, member := range prior.Members {
		if member.Form == lifecycle.WriteOnly && p.args != nil && !p.args.set("values_wo") {
			member.Form = lifecycle.NoValue // the new set will not get it
			prior.Members[key] = member
		}
	}
	warn(p.diags, set.PlanDestroy(ctx, prior)...)
	if !p.record.Incomplete && p.stored.text("on_destroy") != string(lifecycle.KeepSecret) {
		warn(p.diags, set.PruneNotice(prior.Unlisted)...)
	}
}

func (p *setPlanner) update(ctx context.Context) (decided setDecision, replace path.Paths) {
	was := p.record.Location
	found, refreshed := p.run.refreshedSets.Load(p.record.Holder)
	known, moved, err := p.relocation(ctx)
	if failed(p.diags, "Cannot plan "+was.String(), err) {
		return decided, nil
	}
	if moved {
		if !refreshed {
			warnRelocated(p.diags, store.Address(was))
		}
		p.destroy(ctx)
		p.create(ctx, true)
		return decided, path.Paths{path.Root("location")}
	}

	spec := setSpec(p.args, p.run.defaultTags, p.record)
	set, err := p.run.set(ctx, was, p.record.Holder, p.plan.timeout(reading))
	if err != nil {
		set = offlineSet(was, p.run.noMarks)
	}
	stored := setState(p.stored, p.record)
	prior := set.Aligned(stored, spec)
	var notices []lifecycle.Notice
	switch {
	case err == nil && !p.keysUnknown():
		secrets, _ := found.(map[string]store.Secret)
		decided.Keys, notices, err = set.Plan(ctx, prior, spec, secrets)
	case err == nil || errors.Is(err, errPending):
		_, err = set.CheckUnseen(ctx, spec, true)
	}
	if p.report(was, notices, err); !known {
		warnLocationUnknown(p.diags, store.Address(was))
	}
	if p.keysUnknown() && len(prior.Members) > 0 {
		p.diags.AddWarning(was.String()+" may lose keys that this plan cannot name",
			"Its keys are not known until the apply, and any that turn out to be missing are destroyed as on_destroy says. To see them first, apply what the map depends on with -target.")
	}
	decided.WithoutWriteOnly, decided.AgainstReplacing = !p.args.set("values_wo"), lifecycle.AgainstReplacing(prior, spec, decided.Keys, stored.Unlisted)

	p.plan = p.plan.with(object{"id": p.stored["id"], "origin": p.stored["origin"], "holder": p.run.holder(was.Kind, types.StringValue(p.record.Holder))})
	p.planUnlisted(set, prior)
	p.planVersions(prior, spec, decided.Keys, known)
	return decided, nil
}

// planVersions shows which keys change. A key whose metadata has drifted shows too, or nothing would.
func (p *setPlanner) planVersions(prior lifecycle.SetState, spec lifecycle.SetSpec, plans lifecycle.SetPlan, located bool) {
	if p.keysUnknown() {
		p.plan["versions"] = types.MapUnknown(types.StringType)
		return
	}
	showsElsewhere := !p.plan["tags_all"].Equal(p.stored["tags_all"]) || !p.plan["holder"].Equal(p.stored["holder"]) || !p.plan["tags"].Equal(p.stored["tags"])
	for setting := range setSettings {
		showsElsewhere = showsElsewhere || !p.plan[string(setting)].Equal(p.stored[string(setting)])
	}
	// An unknown argument may turn out unchanged, and the apply's plan must then agree.
	showsElsewhere = showsElsewhere && !p.plan.unknown("tags_all", "holder", "key_id", "tier", "content_type", "expiration_date")
	versions := make(object, len(spec.Members))
	for key := range spec.Members {
		versions[key] = types.StringValue(prior.Members[key].Version)
		if plan, changes := plans[key]; !located || plan.NewVersion || changes && !showsElsewhere {
			versions[key] = types.StringUnknown()
		}
	}
	p.plan["versions"] = stringMap(versions)
}

// planUnlisted shows what is pruned as leaving the list. What is found later waits for a plan that shows it.
func (p *setPlanner) planUnlisted(set lifecycle.Set, prior lifecycle.SetState) {
	unlisted := stringList(prior.Unlisted)
	switch prune := pruneOf(p.plan); {
	case p.plan.unknown("prune") || p.keysUnknown():
		unlisted = types.ListUnknown(types.StringType)
		if prune == lifecycle.PruneAlways || p.plan.unknown("prune") {
			warn(p.diags, set.PruneNotice(prior.Unlisted)...)
		}
	case prune == lifecycle.PruneNever:
		unlisted = stringList(nil)
	case pruneOf(p.stored) == lifecycle.PruneNever:
		unlisted = types.ListUnknown(types.StringType)
	case prune == lifecycle.PruneAlways:
		unlisted = stringList(nil)
		warn(p.diags, set.PruneNotice(prior.Unlisted)...)
	}
	p.plan["unlisted"] = unlisted
}

// relocation says whether the planned location is known, and whether it is a new one.
func (p *setPlanner) relocation(ctx context.Context) (known, moved bool, err error) {
	was := p.record.Location
	spelled, err := store.ParseLocation(p.plan.text("location"))
	if err != nil {
		return false, false, nil
	}
	if rules := kindOf(was).rules; spelled.Kind != was.Kind || rules.Canonical(spelled.Name) != rules.Canonical(was.Name) {
		return true, true, nil
	}
	if p.run.pending[was.Kind] {
		return false, false, nil
	}
	before, _ := store.ParseLocation(p.stored.text("location"))
	moved, err = p.run.rescoped(ctx, store.Address(was), store.Address(spelled), before.Scope)
	return true, moved, err
}
