package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Update takes the secret from prior to spec, as far as plan allows.
func (m Manager) Update(ctx context.Context, prior State, spec Spec, plan Plan) (_ Result, err error) {
	defer store.Withhold(&err, prior.Value, spec.Value)
	unlock, err := m.Lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if err := m.CheckPlace(ctx, prior.Place); err != nil {
		return Result{}, err
	}
	if err := m.settle(ctx, &prior.Record); err != nil {
		return Result{}, err
	}
	patient := store.AwaitAccess(ctx)
	if plan.Recreate {
		// It may have been there all along, behind a store that could not be found.
		ctx, plan.Write = patient, prior.writes(spec)
	}
	current, err := m.read(ctx, prior.Record, noValue, prior.Spec, spec)
	if errors.Is(err, store.ErrNotFound) || err == nil && prior.Unconfirmed {
		if !plan.NewVersion {
			return Result{}, fmt.Errorf("%s was deleted after the plan was made\nPlan again", m.Address)
		}
		record := Record{Address: prior.Address, Place: prior.Place, Holder: prior.Holder, Role: Owner}
		return m.create(ctx, spec, record)
	}
	if err != nil {
		return Result{}, err
	}
	if prior.Imported && spec.OnDrift == KeepTheirs {
		prior.Foreign = true
	}
	result, err := m.converge(patient, prior, spec, current, plan)
	return result, m.explain(err)
}

// converge makes the one write, if any, that takes a secret that exists to spec.
func (m Manager) converge(ctx context.Context, prior State, spec Spec, current store.Secret, plan Plan) (Result, error) {
	holders := MarksIn(current.Tags)
	if !m.NoMarks || prior.Marked {
		var err error
		if holders, err = m.holders(ctx, current); err != nil {
			return Result{}, err
		}
	}
	if role, marked := holders[prior.Holder]; marked {
		prior.Role = role
	}
	step := func() change {
		seen, inherited := prior, current
		seen.observe(current, prior.Value)
		inherited.Tags = withMarks(current.Tags, holders)
		c := m.change(seen, spec, inherited, plan.Write)
		if !plan.NewVersion {
			// What drifted since the plan waits for the next one, since mending it may take a version.
			c.wanted = c.rules.Changes(c.prior.planned(current), c.wanted)
		}
		return c
	}

	c := step()
	if err := c.check(); err != nil {
		return Result{}, err
	}
	resends := c.rules.Versions(current.Attrs, c.wanted)
	if !current.Value.Present() && (resends || plan.Write && spec.Form != Generated) {
		var err error
		if current, err = m.withValue(ctx, c, current); err != nil {
			return Result{}, err
		}
		c = step()
		if err := c.check(); err != nil {
			return Result{}, err
		}
	}

	secret, metadata := current, c.metadata()
	var err error
	switch {
	case c.replacesValue():
		var value store.Value
		if value, err = c.value(); err == nil {
			secret, err = m.Store.Write(ctx, current, value, metadata)
		}
	case len(c.rules.Changes(current.Attrs, c.wanted)) > 0 || !maps.Equal(current.Tags, c.tags):
		secret, err = m.Store.Edit(ctx, current, metadata)
	}
	if err != nil {
		return Result{}, err
	}
	result := m.applied(c, secret)
	if m.NoMarks && prior.Marked {
		result.Notices = m.forgetOrWarn(ctx, secret, holders.without(prior.Holder))
	}
	return result, nil
}

// withValue reads the secret's value, to compare it or to send it again. One that is only to be
// compared may stay absent, and is then written over.
func (m Manager) withValue(ctx context.Context, c change, current store.Secret) (store.Secret, error) {
	if current.Attrs.Disabled() {
		switch {
		case c.metadata().Attrs.Disabled() || !c.prior.comparesWithStore(c.spec):
			if !c.write {
				current.Value = c.prior.ownValue(c.spec)
			}
			return current, nil
		default: // it is about to be enabled anyway, and can then be compared
			enabled := store.Metadata{Attrs: store.Overlay(current.Attrs, store.Attrs{store.Enabled: "true"}), Tags: current.Tags}
			if _, err := m.Store.Edit(ctx, current, enabled); err != nil {
				return current, err
			}
		}
	}
	read, err := m.Store.Read(store.WithoutAwait(ctx), store.Query{Name: current.Name, Parts: store.WithValue})
	switch {
	case c.write && errors.Is(err, store.ErrDenied):
		return current, nil
	case err != nil:
		return current, err
	case read.Version != current.Version || current.Attrs.Disabled():
		return m.read(ctx, c.prior.Record, valueRequired, c.prior.Spec, c.spec)
	}
	current.Value = read.Value
	return current, nil
}

// applied returns the state that a change leaves, now that the secret is as given.
func (m Manager) applied(c change, secret store.Secret) Result {
	state := State{Spec: c.spec, Record: c.prior.Record}
	state.follow(secret)
	state.Written, state.Yielded = c.written, c.yielded
	state.Marked, state.Imported, state.Incomplete, state.Unconfirmed, state.Rebuilt = !m.NoMarks, false, false, false, false
	state.Unmarked = m.NoMarks
	state.Unverified = len(m.Rules.Changes(secret.Attrs, c.spec.Attrs)) > 0
	state.WriteOnly = c.spec.Form == WriteOnly
	switch {
	case c.replacesValue():
		state.Foreign = false
	case c.current.Value.Present() && secret.Value.Present() && !secret.Value.Equal(c.current.Value):
		// The edit met another writer, whose value it kept.
		state.baseline(secret)
		state.Foreign = true
	case c.write:
		state.Foreign = false
	}
	return Result{State: state, Secret: secret}
}
