package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Create makes the secret, or adopts it. If it fails, and may have marked the secret, the Result has an
// Incomplete state to be kept beside the error, so that the mark is not orphaned.
func (m Manager) Create(ctx context.Context, spec Spec) (_ Result, err error) {
	defer store.Withhold(&err, spec.Value)
	unlock, err := m.Lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	place, err := m.Place(ctx)
	if err != nil {
		return Result{}, err
	}
	record := m.newRecord(place)
	ctx, mayHaveWritten := store.WatchWrites(ctx)
	result, err := m.create(ctx, spec, record)
	if err != nil {
		result = m.leftBehind(ctx, spec, record, mayHaveWritten())
	}
	return result, err
}

func (m Manager) create(ctx context.Context, spec Spec, record Record) (result Result, err error) {
	err = store.Retry(ctx, func() error {
		// The store may have been made earlier in this apply, and neither its name nor its roles work at once.
		if result, err = m.attemptCreate(store.AwaitAccess(ctx), spec, record); errors.Is(err, store.ErrNoStore) || errors.Is(err, errAbsent) {
			return store.Temporary(err)
		}
		return err
	})
	return result, m.explain(err)
}

func (m Manager) attemptCreate(ctx context.Context, spec Spec, record Record) (Result, error) {
	if spec.IfExists == Adopt || spec.Form == NoValue {
		result, err := m.takeOver(ctx, spec, record)
		switch {
		case !errors.Is(err, errAbsent):
			return result, err
		case spec.IfExists == Adopt && spec.Form == NoValue:
			if result, err = m.recover(ctx, spec, record); !errors.Is(err, store.ErrNotFound) {
				return result, err
			}
		}
	}

	c := m.creation(spec, record)
	if err := c.check(); err != nil {
		return Result{}, err
	}
	value, err := c.value()
	if err != nil {
		return Result{}, err
	}
	secret, err := m.Store.Create(ctx, m.Address.Name, value, c.metadata())
	switch {
	case errors.Is(err, store.ErrExists):
		return m.takeOver(ctx, spec, record)
	case errors.Is(err, store.ErrDeleted):
		result, err := m.recover(ctx, spec, record)
		if errors.Is(err, store.ErrNotFound) { // it has been purged or recovered since
			return result, store.Temporary(err)
		}
		return result, err
	case err != nil:
		return Result{}, err
	}
	return m.applied(c, secret), nil
}

// errAbsent says that there is nothing to take over.
var errAbsent = errors.New("the store says that the name is taken, but shows no secret by it")

// takeOver deals with a secret that is already there. This is the rule for adoption.
func (m Manager) takeOver(ctx context.Context, spec Spec, record Record) (Result, error) {
	current, err := m.read(ctx, record, noValue, spec)
	if errors.Is(err, store.ErrNotFound) {
		return Result{}, errAbsent
	}
	if err != nil {
		return Result{}, err
	}
	if MarksIn(current.Tags)[record.Holder] == Owner {
		// This holder's create took effect, but the reply was lost, or a set's apply was killed. The value
		// may have changed since, in the configuration or in the store.
		record.baseline(current)
		write := spec.Form != NoValue && spec.Form != Generated && spec.OnDrift != KeepTheirs
		return m.converge(ctx, State{Record: record}, spec, current, Plan{Write: write, NewVersion: true})
	}
	if spec.IfExists != Adopt {
		return Result{}, fmt.Errorf("%s %w%s, and was left untouched\nTo take it over, set if_exists = \"adopt\", or import it", m.Address, store.ErrExists, heldBy(MarksIn(current.Tags)))
	}

	if !m.Estate.claim(m.Address) {
		record.Role = Guest
	}
	record.baseline(current)
	record.Foreign = spec.OnDrift == KeepTheirs
	result, err := m.converge(ctx, State{Record: record}, spec, current, Plan{Write: !spec.leaves(current.Stamp), NewVersion: true})
	if err == nil && !m.NoMarks {
		err = m.awaitMark(ctx, current.Stamp, result.Secret.Stamp, record.Holder, true)
	}
	return result, err
}

// recover brings back a deleted secret that holds the name, as this holder's own. Nothing of its past
// stays but its history, unless the spec adopts and keeps what it finds.
func (m Manager) recover(ctx context.Context, spec Spec, record Record) (Result, error) {
	recycler, recycles := m.Store.(store.Recycler)
	if !recycles {
		return Result{}, store.ErrNotFound
	}
	// Between these two steps it would pass for someone else's.
	marking, cancel := store.Outlasting(ctx)
	defer cancel()
	current, err := recycler.Recover(marking, m.Address.Name)
	if err != nil {
		return Result{}, fmt.Errorf("recovering the deleted secret that holds the name: %w", err)
	}
	holders := Holders{record.Holder: Owner}
	if m.NoMarks {
		holders = nil
	}
	if current, err = m.setHolders(marking, current, holders); err != nil {
		return Result{}, fmt.Errorf("%s was recovered, but could not be marked, so the next apply has to adopt it: %w", m.Address, err)
	}
	_ = m.forget(store.WithoutAwait(ctx), current, holders) // old marks can at worst keep the secret
	if spec.IfExists == Adopt && (spec.OnDrift == KeepTheirs || spec.Form == NoValue) {
		record.baseline(current)
		record.Foreign = true
		return m.converge(ctx, State{Record: record}, spec, current, Plan{NewVersion: true})
	}
	c := m.creation(spec, record)
	value, err := c.value()
	if err != nil {
		return Result{}, err
	}
	secret, err := m.Store.Write(ctx, current, value, c.metadata())
	return m.applied(c, secret), err
}

// leftBehind returns the state of a failed create whose mark is on the secret, or else nothing. Where it cannot
// look, or a write may still be on its way, one that may have landed counts: the next refresh settles it.
func (m Manager) leftBehind(ctx context.Context, spec Spec, record Record, mayHaveWritten bool) Result {
	if m.NoMarks {
		return Result{}
	}
	abandoned := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), store.Grace)
	defer cancel()
	secret, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithTags})
	switch role, marked := MarksIn(secret.Tags)[record.Holder]; {
	case err == nil && marked:
		record.Role = role
	case mayHaveWritten && (err != nil || abandoned):
		secret = store.Secret{Name: m.Address.Name}
		record.Unconfirmed = true
	default:
		return Result{}
	}
	record.baseline(secret)
	record.Marked, record.Incomplete, record.Unverified = true, true, true
	return Result{State: State{Spec: spec, Record: record}, Secret: secret}
}
