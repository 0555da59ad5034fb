package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Plan is what an update may do. The update obeys it, and decides nothing more by itself.
type Plan struct {
	// Write lets the update put the configured value in the store.
	Write bool `json:"write,omitzero"`
	// NewVersion says that the version may change. It calls for an update by itself.
	NewVersion bool `json:"new_version,omitzero"`
	// Volatile says that the version may change if there is an update for any other reason.
	Volatile bool `json:"-"`
	// Recreate says that the secret is missing.
	Recreate bool `json:"recreate,omitzero"`
	// AgainstReplacing is why the change must not be forced into a replacement, if there is a reason.
	AgainstReplacing string `json:"against_replacing,omitempty"`
}

// Look reads the secret for a plan that no refresh came before. It is nil when Missing.
func (m Manager) Look(ctx context.Context, prior State, spec Spec) (_ *store.Secret, err error) {
	defer store.Withhold(&err, prior.Value, spec.Value)
	if err := m.CheckPlace(ctx, prior.Place); err != nil {
		return nil, err
	}
	value := noValue
	if prior.comparesWithStore(spec) {
		value = valueRequired
	}
	// The vault, and the role that goes with it, may have been replaced earlier in this apply.
	secret, err := m.read(store.AwaitAccess(ctx), prior.Record, value, prior.Spec, spec)
	if Missing(err) {
		return nil, nil
	}
	return &secret, err
}

// PlanUpdate decides how to go from prior to spec. found is the secret as Refresh or Look saw it.
func (m Manager) PlanUpdate(ctx context.Context, prior State, spec Spec, found *store.Secret) (_ Plan, _ []Notice, err error) {
	defer store.Withhold(&err, prior.Value, spec.Value)
	if found == nil {
		notice := m.notice("is missing", "The secret or its store no longer exists, so the apply will write it again. "+
			"If this shows during an apply that then stops, nothing was touched: plan again.")
		return Plan{Write: true, NewVersion: true, Recreate: true}, []Notice{notice}, nil
	}
	plan, notices, err := m.planUpdate(ctx, prior, spec, *found)
	if found.Partial && (err != nil || plan.NewVersion || !prior.SameMetadata(spec)) {
		// What a refresh confirmed is enough to see that nothing changes, but not to check a change.
		whole, err := m.read(ctx, prior.Record, noValue, prior.Spec, spec)
		if err != nil {
			return plan, nil, err
		}
		whole.Value = found.Value
		return m.planUpdate(ctx, prior, spec, whole)
	}
	return plan, notices, err
}

func (m Manager) planUpdate(ctx context.Context, prior State, spec Spec, current store.Secret) (Plan, []Notice, error) {
	if prior.Rebuilt { // and not refreshed
		prior.Written = current.Created
	}
	plan := Plan{Write: prior.writes(spec)}
	plan.NewVersion, plan.AgainstReplacing = plan.Write, againstReplacing(prior, spec, plan.Write)
	var notices []Notice

	if prior.comparesWithStore(spec) {
		if !current.Value.Present() && !current.Attrs.Disabled() {
			read, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithValue})
			if err != nil {
				return plan, nil, errors.Join(err, errors.New("value_wo is compared with the store's value: to plan without reading that, set value_wo_version"))
			}
			current.Value = read.Value
		}
		staysDisabled := store.Overlay(current.Attrs, wantedAttrs(m.Rules, prior.Spec, spec, prior.Written)).Disabled()
		if !current.Value.Present() && staysDisabled && !prior.Foreign {
			plan.Write = false
			notices = append(notices, m.notice("is disabled", "Its value cannot be read, so a change to value_wo will be noticed only once it is enabled. To write it now, set value_wo_version."))
		}
		plan.NewVersion = plan.Write && !spec.Value.Equal(current.Value)
		// Someone may write between the plan and the apply, which then has to put the value back.
		plan.Volatile = plan.Write
	}

	c := m.change(prior, spec, current, plan.Write)
	plan.NewVersion = plan.NewVersion ||
		m.Rules.Versions(prior.planned(current), wantedAttrs(m.Rules, prior.Spec, spec, prior.Written)) ||
		m.Rules.Versions(current.Attrs, c.implied) ||
		// Only an update can record these, and nothing else in state would call for one.
		prior.Imported && m.NoMarks || spec.Form == WriteOnly && prior.Form != WriteOnly

	if prior.Imported {
		notices = slices.Concat(notices, m.importNotices(ctx, c), m.moveNotices(c))
	}
	notices = append(notices, m.driftNotices(c, plan)...)
	if plan.NewVersion || plan.Volatile || len(m.Rules.Changes(current.Attrs, c.wanted)) > 0 {
		notices = append(notices, m.valueNotices(c)...)
	}
	return plan, notices, c.check()
}

// PlanCreate checks spec, and says what will happen to a secret that is already there. Only Create
// enforces if_exists: the secret that is there now may be about to be destroyed. A look-up that fails
// is left to Create as well.
func (m Manager) PlanCreate(ctx context.Context, spec Spec) ([]Notice, error) {
	value := noValue
	if spec.IfExists == Adopt && !spec.keepsFoundValue() {
		value = valueIfAllowed
	}
	current, err := m.read(ctx, Record{}, value, spec)
	switch {
	case err == nil && spec.IfExists == Adopt:
		c := m.change(State{Record: Record{Holder: "new", Role: Guest, Written: current.Created}}, spec, current, !spec.leaves(current.Stamp) || spec.FormUnknown)
		return append([]Notice{m.adoptionNotice(c)}, m.valueNotices(c)...), c.check()
	case err != nil && !errors.Is(err, store.ErrNotFound):
		notices, problem := m.CheckUnseen(spec, spec.IfExists == Adopt)
		if errors.Is(err, store.ErrNoStore) {
			notices = append(notices, m.notice("is in a store that does not exist yet", "Unless this apply creates it, check its name: the create will wait for it until the timeout."))
		}
		if signIn, failed := errors.AsType[*store.SignInError](err); failed && signIn.Final {
			return nil, err
		} else if failed {
			notices = append(notices, NotSignedIn(signIn))
		}
		return notices, problem
	}
	c := m.creation(spec, Record{Holder: "new"})
	notices := m.valueNotices(c)
	if err == nil && MarksIn(current.Tags)[m.Holder] != Owner {
		notices = append(notices, m.takenNotice(current))
	} else if err != nil && spec.Form == NoValue && !spec.FormUnknown {
		notices = append(notices, m.notice("does not exist", "The configuration gives no value, so the create will fail unless something else writes the secret first."))
	}
	return notices, c.check()
}

// CheckUnseen checks what can be checked of spec without a store, for a secret that may exist or not.
func (m Manager) CheckUnseen(spec Spec, mayExist bool) ([]Notice, error) {
	c := m.creation(spec, Record{Holder: "new"})
	if mayExist {
		c.current.Attrs, c.implied = store.Attrs{}, nil
		for attr := range c.rules.Fields {
			c.current.Attrs[attr] = store.Unknown
		}
		c.wanted = spec.named(m.now())
	}
	return m.valueNotices(c), c.check()
}

// PlanDestroy warns when a destroy would lose a value that the configuration cannot bring back. leaving
// tells which other holders the same apply destroys.
func (m Manager) PlanDestroy(ctx context.Context, prior State, leaving func(id string) bool) []Notice {
	if prior.wrote(prior.Value) || prior.Form == WriteOnly && !prior.Foreign || m.CheckPlace(ctx, prior.Place) != nil {
		return nil
	}
	_, holders, err := m.readHolders(ctx, prior.Record)
	if Missing(err) {
		return nil
	}
	deleted := prior.deletes(prior.Role)
	for id, role := range holders.without(prior.Holder) {
		if !leaving(id) {
			return nil
		}
		deleted = deleted || role == Owner && prior.OnDestroy != KeepSecret
	}
	if !deleted {
		return nil
	}
	fate := "for good"
	if _, recycles := m.Store.(store.Recycler); recycles && prior.OnDestroy != Purge {
		fate = "though it stays recoverable for a while"
	}
	return []Notice{m.notice("will be deleted, with a value that the configuration cannot reproduce",
		"The value was generated, written by someone else, or is not kept in the configuration. It will be deleted, %s. "+
			`To leave it in the store, apply on_destroy = "keep" first.`, fate)}
}

// againstReplacing says why a replacement in the same place would lose a value, if it would. The new
// instance is told nothing of the old one, so it cannot make up for that.
func againstReplacing(prior State, spec Spec, write bool) string {
	switch {
	case spec.FormUnknown:
	case spec.Form == NoValue && prior.deletes(prior.Role):
		return "Replacing it would delete the secret, and the configuration gives no value to create it with\nGive it one, or do not replace it"
	case write && spec.IfExists == Adopt && spec.keepsFoundValue():
		return "The value changes, and the instance is replaced as well. The new instance could adopt the secret and keep the old value, so that the new one is never stored\n" +
			"A new value is an update: apply it without -replace or replace_triggered_by"
	}
	return ""
}
