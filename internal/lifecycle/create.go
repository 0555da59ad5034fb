package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// afterFailure bounds the look at what a failed create left behind.
const afterFailure = 5 * time.Second

// Create makes the secret, or adopts it. If it fails after marking the secret, the Result has an
// Incomplete state to be kept beside the error, so that the mark is not orphaned.
func (m Manager) Create(ctx context.Context, spec Spec) (Result, error) {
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
	var result Result
	err = store.Retry(ctx, func() error {
		// The store may have been made earlier in this apply, and neither its name nor its roles work at once.
		if result, err = m.create(store.AwaitAccess(ctx), spec, record); errors.Is(err, store.ErrNoStore) {
			return store.Temporary(err)
		}
		return err
	})
	if err != nil {
		return m.leftBehind(ctx, spec, record), m.explain(err)
	}
	return result, nil
}

func (m Manager) create(ctx context.Context, spec Spec, record Record) (Result, error) {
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

// errAbsent tells create that there is nothing to take over.
var errAbsent = errors.New("the secret was deleted while it was being created\nRun the apply again")

// takeOver deals with a secret that is already there. This is the rule for adoption.
func (m Manager) takeOver(ctx context.Context, spec Spec, record Record) (Result, error) {
	current, err := m.read(ctx, record, noValue, spec)
	if errors.Is(err, store.ErrNotFound) {
		return Result{}, errAbsent
	}
	if err != nil {
		return Result{}, err
	}
	if MarksIn(current.Tags)[record.Holder] == Owner && spec.Form != NoValue {
		// The create took effect, and its reply was lost.
		c := m.creation(spec, record)
		c.written = current.Created
		return m.applied(c, current), nil
	}
	if spec.IfExists != Adopt {
		return Result{}, fmt.Errorf("%s %w%s, and was left untouched\nTo take it over, set if_exists = \"adopt\", or import it", m.Address, store.ErrExists, heldBy(MarksIn(current.Tags)))
	}

	record.Role = Guest
	record.baseline(current)
	record.Foreign = spec.OnDrift == KeepTheirs
	return m.converge(ctx, State{Record: record}, spec, current, Plan{Write: !spec.leaves(current.Stamp), NewVersion: true})
}

// recover brings back a deleted secret that holds the name, as this holder's own. Nothing of its past
// stays but its history, unless the spec adopts and keeps what it finds.
func (m Manager) recover(ctx context.Context, spec Spec, record Record) (Result, error) {
	recycler, recycles := m.Store.(store.Recycler)
	if !recycles {
		return Result{}, store.ErrNotFound
	}
	current, err := recycler.Recover(ctx, m.Address.Name)
	if err != nil {
		return Result{}, fmt.Errorf("recovering the deleted secret that holds the name: %w", err)
	}
	holders := Holders{record.Holder: Owner}
	if m.NoMarks {
		holders = nil
	}
	if current, err = m.setHolders(ctx, current, holders); err != nil {
		return Result{}, fmt.Errorf("%s was recovered, but could not be marked: %w", m.Address, err)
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

// leftBehind returns the state of a failed create whose mark is on the secret, or else nothing.
func (m Manager) leftBehind(ctx context.Context, spec Spec, record Record) Result {
	if m.NoMarks {
		return Result{}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterFailure)
	defer cancel()
	secret, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithTags})
	role, marked := MarksIn(secret.Tags)[record.Holder]
	if err != nil || !marked {
		return Result{}
	}
	record.baseline(secret)
	record.Role, record.Marked, record.Incomplete, record.Unverified = role, true, true, true
	return Result{State: State{Spec: spec, Record: record}, Secret: secret}
}
