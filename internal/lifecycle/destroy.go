package lifecycle

import (
	"context"
	"errors"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

const leftInPlace = "was left in place"

// deletes reports whether this holder, in that role, deletes the secret if nobody else holds it.
func (prior State) deletes(role Role) bool {
	switch prior.OnDestroy {
	case KeepSecret:
		return false
	case Delete, Purge:
		// A failed adoption is destroyed only to be tried again.
		return role == Owner || !prior.Incomplete
	}
	return role == Owner
}

// Destroy lets go of the secret. The last holder turns out the light, and every doubt keeps the secret.
func (m Manager) Destroy(ctx context.Context, prior State) (_ []Notice, err error) {
	defer store.Withhold(&err, prior.Value)
	unlock, err := m.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := m.CheckPlace(ctx, prior.Place); err != nil {
		return nil, err
	}

	current, holders, err := m.readHolders(ctx, prior.Record)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case errors.Is(err, store.ErrNoStore):
		return []Notice{m.notice("was in a store that no longer exists", "Nothing was deleted. If the store is recovered, the secret comes back with it.")}, nil
	case err != nil:
		return nil, m.explain(err)
	}
	role, marked := holders[prior.Holder]
	if !marked {
		role = prior.Role
	}
	others, deletes := holders.without(prior.Holder), prior.deletes(role)

	var notices []Notice
	switch {
	case deletes && prior.Marked && !marked:
		// Whatever took this mark may have taken others, or the secret is not the one that was marked.
		return []Notice{m.notice(leftInPlace, "This holder's mark is no longer on it%s, so others may be using it. If nobody is, delete it by hand.", heldBy(others))}, nil
	case deletes && len(others) == 0:
		for attr, text := range prior.Attrs {
			if m.Rules.Fields[attr].ForDelete {
				current.Attrs = store.Overlay(current.Attrs, store.Attrs{attr: text})
			}
		}
		return m.delete(ctx, current, prior.OnDestroy)
	case deletes && !m.NoMarks || deletes && marked:
		others.promote()
	}
	if len(others) > 0 {
		notices = append(notices, m.notice(leftInPlace, "It is still in use%s. If a holder no longer exists, release it with `holdfast holders '%s' --release ID`.", heldBy(others), m.Address))
	}
	if m.NoMarks && !marked {
		return notices, nil
	}
	if _, err := m.setHolders(ctx, current, others); err != nil {
		return nil, err
	}
	if prior.Incomplete && marked && role == Owner && len(others) == 0 {
		m.Estate.leave(m.Address)
	}
	return append(notices, m.forgetOrWarn(ctx, current, others)...), m.awaitMark(ctx, current.Stamp, current.Stamp, prior.Holder, false)
}

// readHolders reads the marks afresh. A holder that leaves none respects those of others if it may
// see them.
func (m Manager) readHolders(ctx context.Context, record Record) (store.Secret, Holders, error) {
	query := store.Query{Name: m.Address.Name, Known: record.Stamp, Parts: store.WithTags}
	var holders Holders
	current, err := m.Store.Read(ctx, query)
	if err == nil {
		holders, err = m.holders(ctx, current)
	}
	if m.NoMarks && !record.Marked && errors.Is(err, store.ErrDenied) {
		query.Parts = 0
		current, err = m.Store.Read(ctx, query)
	}
	return current, holders, err
}

func (m Manager) delete(ctx context.Context, current store.Secret, how OnDestroy) ([]Notice, error) {
	recycler, recycles := m.Store.(store.Recycler)
	if !recycles || how != Purge {
		return nil, m.Store.Delete(ctx, current)
	}
	err := recycler.Purge(ctx, current)
	if errors.Is(err, store.ErrProtected) {
		return []Notice{m.notice("was deleted, but not purged", "%v. Until then it stays recoverable, and a create of the same name recovers it.", err)}, nil
	}
	return nil, err
}

// forgetOrWarn does not fail for the marks on old versions: at worst they keep a secret.
func (m Manager) forgetOrWarn(ctx context.Context, current store.Secret, remaining Holders) []Notice {
	if err := m.forget(store.WithoutAwait(ctx), current, remaining); err != nil {
		return []Notice{m.notice("may have this holder's mark on older versions", "It could pass for a live holder later: `holdfast holders` shows and releases it.\n%v", err)}
	}
	return nil
}
