package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Plan is what an update may do. The update obeys it, and decides nothing more by itself.
type Plan struct {
	// Write lets the update put the configured value in the store, and Reason says why it does or does not.
	Write  bool   `json:"write,omitzero"`
	Reason string `json:"reason,omitempty"`
	// NewVersion says that the version may change. That alone calls for an update.
	NewVersion bool `json:"new_version,omitzero"`
	// Volatile says that the version may change if there is an update for any other reason.
	Volatile bool `json:"-"`
	// Recreate says that the secret is missing.
	Recreate bool `json:"recreate,omitzero"`
}

func (p Plan) decision() decision { return decision{p.Write, event(p.Reason)} }

// PlanUpdate decides how to go from prior to spec. It uses what this run's refresh found, or else reads the secret.
func (m Manager) PlanUpdate(ctx context.Context, prior State, spec Spec) (_ Plan, _ []Notice, err error) {
	defer store.Withhold(&err, prior.Value, spec.Value)
	spec.Rotated = prior.Rotated
	seen, refreshed := m.Run.recall(m, prior.Holder)
	if !refreshed {
		if seen, err = m.lookForPlan(ctx, prior, spec); err != nil {
			return Plan{}, nil, err
		}
	}
	if seen == nil {
		notice := m.Notice("is missing", "The secret or its store no longer exists, so the apply will restore it or write it again. "+
			"If this shows during an apply that then stops, nothing was touched: plan again.")
		return Plan{Write: true, Reason: string(empty), NewVersion: true, Recreate: true}, []Notice{notice}, nil
	}
	spec = spec.withRotation(prior.Rotated, seen.Rotated)
	if err := m.checkOtherResources(prior, spec, seen.Secret); err != nil {
		return Plan{}, nil, err
	}
	plan, notices, err := m.planChange(ctx, prior, spec, seen.Secret)
	if seen.partial && (err != nil || plan.NewVersion || !prior.SameMetadata(spec)) {
		// A partial read is enough to see that nothing changes, but not to check a change.
		whole, err := m.read(ctx, prior.Record, noValue, prior.Spec, spec)
		if err != nil {
			return plan, nil, err
		}
		whole.Value = seen.Value
		return m.planChange(ctx, prior, spec, whole)
	}
	return plan, notices, err
}

// lookForPlan reads the secret for a plan that had no refresh, and returns nil if it is missing. The plan that core
// makes during an apply must agree with the first plan. So a write-only value is compared with the version in state,
// which cannot change, and not with the current version.
func (m Manager) lookForPlan(ctx context.Context, prior State, spec Spec) (*sighting, error) {
	if err := m.CheckAccount(ctx, prior.Account); err != nil {
		return nil, err
	}
	value := noValue
	if prior.comparesWithStore(spec) {
		value = valueRequired
	}
	var seen sighting
	// The vault, and the role that goes with it, may have been replaced earlier in this apply.
	err := retryNewRole(ctx, func() (err error) {
		if seen, err = m.recheck(ctx, prior, value, spec); errors.Is(err, store.ErrNotFound) && prior.LastSeen == Deleted {
			seen.Secret, err = m.lookDeleted(ctx, prior)
		}
		return err
	})
	if Missing(err) {
		return nil, nil
	}
	if err == nil && value == valueRequired && seen.Value.Present() && !prior.at(seen.Stamp) {
		// If that version is gone or unreadable, assume no change, and leave the comparison to the next plan.
		recorded, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Version: prior.Version, Parts: store.WithValue})
		if seen.Value = spec.Value; err == nil && recorded.Value.Present() && prior.at(recorded.Stamp) {
			seen.Value = recorded.Value
		}
	}
	return &seen, err
}

// checkOtherResources refuses a plan in which another resource would undo or delete what this one manages.
func (m Manager) checkOtherResources(prior State, spec Spec, current store.Secret) error {
	// Under ignore_changes, someone else's value looks like the configured one.
	if prior.Writer == Self || !prior.Value.Equal(spec.Value) {
		if err := m.enforce(spec); err != nil {
			return err
		}
		// The other resource may belong to another provider alias, whose values this process cannot see.
		if spec.enforces() && current.Value.Present() && m.Refreshed(prior.Holder) &&
			m.Run.ledger.conflicts(enforcer{m.canonical(), prior.Account, current.Version, spec.Value.Equal(current.Value)}) {
			return conflictError(m.Address)
		}
	}
	if prior.Phase != Imported && !m.NoMarks {
		return nil
	}
	// This instance has no mark, so only the ledger can tell a destroy that it uses the secret.
	return m.Run.ledger.arrive(arrival{party: m.party(&prior.Account, MarksIn(current.Tags).without(prior.Holder)), Gives: nothing})
}

func (m Manager) planChange(ctx context.Context, prior State, spec Spec, current store.Secret) (Plan, []Notice, error) {
	if prior.LastSeen == Rebuilt {
		prior.Written = current.Created
	}
	decided := decide(prior.eventFor(spec), spec)
	plan := Plan{NewVersion: decided.write}
	var notices []Notice

	if prior.comparesWithStore(spec) && prior.LastSeen != Deleted {
		if !current.Value.Present() && !m.Rules.Withholds(current.Attrs) && current.Version != "" {
			read, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithValue})
			if err != nil {
				return plan, nil, errors.Join(err, errors.New("value_wo is compared with the store's value: to plan without reading that, set value_wo_version"))
			}
			current.Value = read.Value
		}
		staysWithheld := m.Rules.Withholds(store.Overlay(current.Attrs, wantedAttrs(m.Rules, prior.Spec, spec, prior.Written)))
		if !current.Value.Present() && staysWithheld && prior.Writer == Self {
			decided.write = false
			notices = append(notices, m.Notice("is disabled", "Its value cannot be read, so a change to value_wo will be noticed only once it is enabled. To write it now, set value_wo_version."))
		}
		plan.NewVersion = decided.write && !spec.Value.Equal(current.Value)
		// Someone may write between the plan and the apply, which then has to put the value back.
		plan.Volatile = decided.write
	}

	c := m.change(prior, spec, current, decided)
	plan.Write, plan.Reason = decided.write, string(decided.event)
	plan.NewVersion = plan.NewVersion ||
		m.Rules.Versions(prior.planned(current), wantedAttrs(m.Rules, prior.Spec, spec, prior.Written)) ||
		m.Rules.Versions(current.Attrs, c.implied) ||
		// These cases need an update, and no other attribute would show a change.
		prior.LastSeen == Deleted || prior.Phase == Imported && m.NoMarks || spec.Form == WriteOnly && prior.Form != WriteOnly

	c.log(ctx, "planned")
	notices = slices.Concat(notices, m.updateNotices(ctx, c))
	if plan.NewVersion || plan.Volatile || len(m.Rules.Changes(current.Attrs, c.wanted)) > 0 {
		notices = append(notices, m.valueNotices(c)...)
	}
	return plan, notices, c.check()
}
