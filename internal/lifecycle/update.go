package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Update takes the secret from prior to spec, as far as plan allows.
func (m Manager) Update(ctx context.Context, prior State, spec Spec, plan Plan) (result Result, err error) {
	defer store.Withhold(&err, prior.Value, spec.Value)
	unlock, err := m.Lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if err := m.CheckAccount(ctx, prior.Account); err != nil {
		return Result{}, err
	}
	if err := m.completeImport(ctx, &prior.Record); err != nil {
		return Result{}, err
	}
	if spec.Rotated = prior.Rotated; plan.Recreate {
		// The secret may have existed all along, in a store that the plan could not find.
		decided := decide(prior.eventFor(spec), spec)
		plan.Write, plan.Reason = decided.write, string(decided.event)
	}
	err = retryNewRole(ctx, func() error {
		result, err = m.update(ctx, prior, spec, plan)
		return err
	})
	return result, m.explain(err)
}

func (m Manager) update(ctx context.Context, prior State, spec Spec, plan Plan) (Result, error) {
	current, err := m.read(ctx, prior.Record, noValue, prior.Spec, spec)
	if errors.Is(err, store.ErrNotFound) && plan.NewVersion && prior.Phase != Unconfirmed {
		current, err = m.restore(ctx, prior, spec)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && prior.Phase == Unconfirmed {
		if !plan.NewVersion || prior.LastSeen == Deleted {
			return Result{}, fmt.Errorf("%s was deleted after the plan was made\nPlan again", m.Address)
		}
		m.Holder = prior.Holder
		c := creator{Manager: m, spec: spec, record: m.newRecord(prior.Account)}
		m.Run.created.Store(m.canonical(), true)
		return c.create(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	holders := MarksIn(current.Tags)
	if !m.NoMarks || prior.Mark != NoMark {
		if holders, err = m.holders(ctx, current); err != nil {
			return Result{}, err
		}
	}
	return m.converge(ctx, prior, spec.withRotation(prior.Rotated, current.Rotated), current, holders, plan)
}

// restore brings back this holder's secret after someone else deleted it, or returns store.ErrNotFound.
func (m Manager) restore(ctx context.Context, prior State, spec Spec) (store.Secret, error) {
	if _, err := m.AwaitDeleted(ctx, m.Run.started); err != nil {
		return store.Secret{}, err
	}
	if _, err := m.Store.(store.Recycler).Recover(ctx, m.Address.Name); err != nil {
		return store.Secret{}, fmt.Errorf("restoring the deleted secret: %w", err)
	}
	return store.AwaitRecovery(ctx, func() (store.Secret, error) {
		return m.read(ctx, prior.Record, noValue, prior.Spec, spec)
	})
}

// converge makes the one write, if any, that takes a live secret to spec. It keeps these holders' marks on it.
func (m Manager) converge(ctx context.Context, prior State, spec Spec, current store.Secret, holders Holders, plan Plan) (Result, error) {
	if holding, marked := holders[prior.Holder]; marked {
		prior.Role = holding.Role
	}
	step := func() change {
		seen, marked := prior, current
		seen.observe(current, prior.Value)
		marked.Tags = withMarks(current.Tags, holders)
		decided := plan.decision()
		if decided.event == empty && seen.Writer == Outsider { // someone has given it a value since the plan
			decided = decide(takenOver, spec)
		}
		c := m.change(seen, spec, marked, decided)
		c.current.Tags = current.Tags
		if !plan.NewVersion {
			// A setting that drifted since the plan is left to the next plan, because fixing it may create a version.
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

	secret, err := m.commit(ctx, c)
	if err != nil {
		return Result{}, err
	}
	result := m.applied(c, secret)
	if m.NoMarks && prior.Mark != NoMark {
		result.Notices = m.forgetMarksOrWarn(ctx, secret)
	}
	return result, nil
}

// commit makes a change to a live secret.
func (m Manager) commit(ctx context.Context, c change) (store.Secret, error) {
	c.log(ctx, "applying")
	switch {
	case c.replacesValue():
		value, err := c.value()
		if err != nil {
			return store.Secret{}, err
		}
		return m.Store.Write(ctx, c.current, value, c.metadata())
	case c.editsMetadata():
		return m.Store.Edit(ctx, c.current, c.metadata())
	}
	return c.current, nil
}

// withValue reads the secret's value, to compare it or to send it again. If the value is needed only for a comparison
// and cannot be read, it stays absent, and is then overwritten.
func (m Manager) withValue(ctx context.Context, c change, current store.Secret) (store.Secret, error) {
	withheld := m.Rules.Withholds(current.Attrs)
	if withheld && (m.Rules.Withholds(c.metadata().Attrs) || !c.prior.comparesWithStore(c.spec)) {
		if !c.write {
			current.Value = c.prior.knownValue(c.spec)
		}
		return current, nil
	}
	if withheld { // this change enables it anyway, and it can then be compared
		if err := m.Store.(store.Enabler).Enable(ctx, current); err != nil {
			return current, err
		}
	}
	read, err := m.Store.Read(ctx, store.Query{Name: current.Name, Parts: store.WithValue})
	switch {
	case c.write && errors.Is(err, store.ErrDenied):
		return current, nil
	case err != nil:
		return current, err
	case read.Version != current.Version || withheld:
		return m.read(ctx, c.prior.Record, valueRequired, c.prior.Spec, c.spec)
	}
	current.Value = read.Value
	return current, nil
}

// applied returns the result of a change. secret is the secret after the change.
func (m Manager) applied(c change, secret store.Secret) Result {
	state := State{Spec: c.spec, Record: c.prior.Record}
	state.Stamp, state.Written, state.Yielded = secret.Stamp, c.written, c.yielded
	state.Phase, state.Mark, state.LastSeen = Managed, Marked, InSync
	if m.NoMarks {
		state.Mark = NoMark
	}
	if len(m.Rules.Changes(secret.Attrs, c.spec.Attrs)) > 0 {
		state.LastSeen = Unverified
	}
	switch {
	case c.replacesValue():
		state.Writer = Self
	case c.current.Value.Present() && secret.Value.Present() && !secret.Value.Equal(c.current.Value):
		// Someone wrote during the edit, and the driver kept their value.
		state.baseline(secret)
		state.Writer = Outsider
	case c.write:
		state.Writer = Self
	default:
		state.Writer = c.prior.withSpec(c.spec).Writer
	}
	return Result{State: state, Secret: secret}
}
