package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Apply takes the set from prior to spec, as far as plans allow. The state that it returns is true after
// a failure too. Nothing is removed until everything has been written.
func (s Set) Apply(ctx context.Context, prior SetState, spec SetSpec, plans SetPlan) (SetState, []Notice, error) {
	state := SetState{Members: maps.Clone(prior.Members), Unlisted: prior.Unlisted}
	if state.Members == nil {
		state.Members = map[string]State{}
	}
	var t tally
	var created []string
	for key, wanted := range spec.Members {
		member, managed := prior.Members[key]
		if _, changes := plans[key]; !changes {
			state.Members[key] = State{Spec: wanted, Record: member.Record}
		} else if !managed && wanted.IfExists != Adopt {
			created = append(created, key)
		}
	}

	s.each(ctx, &t, created, func(ctx context.Context, key string) (func(), []Notice, error) {
		err := s.member(key).checkFree(ctx)
		store.Withhold(&err, spec.Members[key].Value)
		return nil, nil, err
	})
	if len(t.errors) == 0 {
		s.each(ctx, &t, keysOf(plans), func(ctx context.Context, key string) (func(), []Notice, error) {
			result, err := s.applyKey(ctx, key, prior, spec.Members[key], plans[key])
			return func() {
				if err == nil || result.State.Incomplete {
					state.Members[key] = result.State
				} else if member, managed := prior.Members[key]; managed {
					state.Members[key] = member.AfterFailure(s.Rules, spec.Members[key])
				}
			}, result.Notices, err
		})
	}
	if len(t.errors) == 0 {
		s.remove(ctx, &t, state, removedKeys(prior, spec))
	}
	if len(t.errors) == 0 && spec.Prune == PruneAlways {
		state.Unlisted = s.prune(ctx, &t, prior.Unlisted, spec.OnDestroy)
	}
	notices, err := s.report(&t)
	return state, notices, err
}

func (s Set) applyKey(ctx context.Context, key string, prior SetState, spec Spec, plan Plan) (Result, error) {
	if member, managed := prior.Members[key]; managed {
		return s.member(key).Update(ctx, member, spec, plan)
	}
	return s.member(key).Create(ctx, spec)
}

// checkFree refuses a name that is taken, unless by an apply of this set that was killed.
func (m Manager) checkFree(ctx context.Context) error {
	query := store.Query{Name: m.Address.Name, Parts: store.WithTags}
	if m.NoMarks {
		query.Parts = 0
	}
	found, err := m.Store.Read(store.AwaitAccess(ctx), query)
	switch {
	case Missing(err), err == nil && MarksIn(found.Tags)[m.Holder] == Owner:
		return nil
	case err == nil:
		return errors.New(`it already exists, so no key was written. To take it over, set if_exists = "adopt"`)
	}
	return m.explain(err)
}

// remove lets go of these keys, and returns whether any stays for another holder.
func (s Set) remove(ctx context.Context, t *tally, state SetState, keys []string) (shared bool) {
	members := maps.Clone(state.Members)
	s.each(ctx, t, keys, func(ctx context.Context, key string) (func(), []Notice, error) {
		notices, err := s.member(key).Destroy(ctx, members[key])
		return func() {
			shared = shared || slices.ContainsFunc(notices, func(n Notice) bool { return n.what == leftInPlace })
			if err == nil {
				delete(state.Members, key)
			}
		}, notices, err
	})
	return shared
}

// Destroy lets go of every key, and then prunes, unless someone else still uses the set.
func (s Set) Destroy(ctx context.Context, prior SetState, how OnDestroy) ([]Notice, error) {
	var t tally
	if shared := s.remove(ctx, &t, prior, keysOf(prior.Members)); !shared && len(t.errors) == 0 && how != KeepSecret {
		s.prune(ctx, &t, prior.Unlisted, how)
	}
	return s.report(&t)
}
