package storetest

import (
	"context"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// conditionalWrite checks that store.WriteIf never leaves its value over another writer's. A store.ConditionalWriter
// adds no version then. Any other store adds none if the other write came before the call, and two if it came during it.
func conditionalWrite(s secret) {
	first := s.must(s.tryCreate("first", nil))
	second := s.must(store.WriteIf(s.ctx, s.Store, first, store.NewValue("second"), first.Metadata))
	s.holds("second", second.Version)

	_, err := store.WriteIf(s.ctx, s.Store, first, store.NewValue("late"), first.Metadata)
	s.fails(err, store.ErrConflict)
	second = s.holds("second", second.Version)
	if _, atomic := s.Store.(store.ConditionalWriter); atomic {
		return
	}

	_, err = store.WriteIf(s.ctx, &raced{Store: s.Store}, second, store.NewValue("overtaken"), second.Metadata)
	s.fails(err, store.ErrConflict)
	versions, err := s.Store.Versions(s.ctx, s.name)
	if value := s.must(s.tryRead()).Value.Reveal(); value != "theirs" || len(versions) != 5 {
		s.Errorf("after a race it has %q and %d versions: %v", value, len(versions), err)
	}
}

// raced is a store in which someone else writes just before the first Write.
type raced struct {
	store.Store

	done bool
}

func (r *raced) Write(ctx context.Context, current store.Secret, value store.Value, metadata store.Metadata) (store.Secret, error) {
	if !r.done {
		r.done = true
		if _, err := r.Store.Write(ctx, current, store.NewValue("theirs"), current.Metadata); err != nil {
			return store.Secret{}, err
		}
	}
	return r.Store.Write(ctx, current, value, metadata)
}
