package operations

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Rollback returns the put that makes an old version's value the current one, with these settings and tags. If the
// secret is deleted, Rollback runs its checks first and then recovers the secret, which keeps its tags.
func (m Secret) Rollback(ctx context.Context, version string, named store.Metadata) (Put, []lifecycle.Notice, error) {
	query := store.Query{Name: m.Address.Name, Version: version, Parts: store.WithValue}
	old, _, err := m.Get(ctx, query)
	put := Put{Metadata: named, Value: old.Value}
	recycler, recycles := m.Store.(store.Recycler)
	deleted, found := m.FindDeleted(ctx)
	switch {
	case found && err == nil: // the store still serves the older versions
	case !recycles || !errors.Is(err, store.ErrNotFound):
		put.Encrypted = m.Rules.Encrypted(old.Attrs)
		return put, nil, err
	case !found: // it may be a delete that is still under way
		if deleted, err = m.AwaitDeleted(ctx, time.Now()); err != nil {
			return put, nil, err
		}
		fallthrough
	default:
		if deleted.Version != version {
			return put, nil, store.ErrNotFound
		}
	}
	if m.Rules.Withholds(deleted.Attrs) && !put.Value.Present() {
		return put, nil, fmt.Errorf("version %s of %s is deleted and disabled, so its value cannot be read\nRecover and enable it in the store, or write a value with `holdfast put`", version, m.Address)
	}
	m.NoMarks = true
	if _, err := m.Preview(put.spec(Replaces), deleted); err != nil {
		return put, nil, err
	}
	if _, err = recycler.Recover(ctx, m.Address.Name); err != nil {
		return put, nil, err
	}
	old, _, err = m.Get(ctx, query)
	put.Value = old.Value
	return put, []lifecycle.Notice{m.Notice("was recovered", "It had been deleted.")}, err
}
