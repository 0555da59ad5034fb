package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// ErrHeld is the refusal to remove a secret that has holders.
var ErrHeld = errors.New("is in use")

// Removal is a delete by someone who does not hold the secret.
type Removal struct {
	// Purge deletes for good where the store would keep the secret for a while.
	Purge bool
	// Force deletes a secret whoever holds it.
	Force bool
}

// Final reports whether the removal cannot be undone.
func (m Manager) Final(how Removal) bool {
	_, recycles := m.Store.(store.Recycler)
	return how.Purge || !recycles
}

// Removable returns the secret if it exists and may be removed.
func (m Manager) Removable(ctx context.Context, how Removal) (store.Secret, error) {
	var current store.Secret
	var holders Holders
	var err error
	if how.Force {
		current, err = m.Store.Read(ctx, store.Query{Name: m.Address.Name})
	} else {
		current, holders, err = m.readHolders(ctx, Record{})
	}
	if how.Purge && errors.Is(err, store.ErrNotFound) {
		if deleted, found := m.Deleted(ctx); found {
			return deleted, nil
		}
		// Older versions may outlive a current one that is gone for good.
		if older, _ := m.Store.Versions(ctx, m.Address.Name); len(older) > 0 {
			return older[0], nil
		}
	}
	if err == nil && len(holders) > 0 {
		err = fmt.Errorf("%s %w%s", m.Address, ErrHeld, heldBy(holders))
	}
	return current, err
}

// Remove deletes the secret if it is still Removable.
func (m Manager) Remove(ctx context.Context, how Removal) ([]Notice, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	current, err := m.Removable(ctx, how)
	switch {
	case err != nil:
		return nil, err
	case how.Purge:
		return m.delete(ctx, current, Purge)
	}
	return m.delete(ctx, current, Delete)
}

// PlanRemoveAll returns the keys under the location, in order, if all of them may be removed. It leaves
// out what the store maintains itself.
func (s Set) PlanRemoveAll(ctx context.Context, how Removal) ([]string, error) {
	listed, err := s.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	keys := slices.DeleteFunc(keysOf(listed), func(key string) bool { return listed[key].Managed })
	slices.Sort(keys)
	var t tally
	var held []error
	s.each(ctx, &t, keys, func(ctx context.Context, key string) (func(), []Notice, error) {
		switch _, err := s.member(key).Removable(ctx, how); {
		case errors.Is(err, ErrHeld):
			return func() { held = append(held, err) }, nil, nil
		case !errors.Is(err, store.ErrNotFound):
			return nil, nil, err
		}
		return nil, nil, nil
	})
	t.errors = append(t.errors, held...)
	_, err = s.report(&t)
	return keys, err
}

// RemoveAll deletes these keys, and returns how many it did, after a failure too.
func (s Set) RemoveAll(ctx context.Context, keys []string, how Removal) (removed int, _ []Notice, _ error) {
	var t tally
	s.each(ctx, &t, keys, func(ctx context.Context, key string) (func(), []Notice, error) {
		notices, err := s.member(key).Remove(ctx, how)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, notices, err
		}
		return func() { removed++ }, notices, nil
	})
	notices, err := s.report(&t)
	return removed, notices, err
}
