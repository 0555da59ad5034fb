package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// SetPlan has the keys that an apply creates or changes. It leaves the others alone.
type SetPlan map[string]Plan

// Aligned returns the state with its keys spelled as spec spells them, and with spec's OnDestroy for those
// that it takes out.
func (s Set) Aligned(state SetState, spec SetSpec) SetState {
	spelling := make(map[string]string, len(spec.Members))
	for key := range spec.Members {
		spelling[s.canonical(key)] = key
	}
	aligned := SetState{Members: make(map[string]State, len(state.Members))}
	for key, member := range state.Members {
		member.OnDestroy = spec.OnDestroy
		aligned.Members[cmp.Or(spelling[s.canonical(key)], key)] = member
	}
	// A key that the configuration lists now is no longer one to prune.
	aligned.Unlisted = slices.DeleteFunc(slices.Clone(state.Unlisted), func(key string) bool { return spelling[s.canonical(key)] != "" })
	return aligned
}

// edited reports whether state alone shows that the secret's tags or settings are to change.
func (m Manager) edited(prior State, spec Spec) bool {
	return !prior.SameMetadata(spec) || prior.Incomplete || prior.Unmarked != m.NoMarks
}

// Plan decides for each key. found is what Refresh returned, or nil where none came before: in the plan
// that core makes during the apply, which must not announce a version that the first did not.
func (s Set) Plan(ctx context.Context, prior SetState, spec SetSpec, found map[string]store.Secret) (SetPlan, []Notice, error) {
	plans := SetPlan{}
	emptied, err := s.emptied(ctx, prior, found)
	if err != nil {
		return nil, nil, err
	}
	var t tally
	s.each(ctx, &t, keysOf(spec.Members), func(ctx context.Context, key string) (func(), []Notice, error) {
		m, wanted := s.member(key), spec.Members[key]
		state, managed := prior.Members[key]
		plan, changes := Plan{Write: true, NewVersion: true, Recreate: managed}, true
		var notices []Notice
		var err error
		switch secret, refreshed := found[key]; {
		case !managed:
			notices, err = m.PlanCreate(ctx, wanted)
		case emptied:
			plan, notices, err = m.PlanUpdate(ctx, state, wanted, nil)
		case refreshed:
			plan, notices, err = m.PlanUpdate(ctx, state, wanted, &secret)
		default:
			plan, notices, err = m.planUnrefreshed(ctx, state, wanted)
		}
		if managed {
			plan.Write = plan.Write && plan.NewVersion
			changes = plan.NewVersion || m.edited(state, wanted)
		}
		return func() {
			if changes {
				plans[key] = Plan{Write: plan.Write, NewVersion: plan.NewVersion, Recreate: plan.Recreate}
			}
		}, notices, err
	})
	if len(t.errors) == 0 {
		s.planRemoval(ctx, &t, prior, removedKeys(prior, spec))
	}
	notices, err := s.report(&t)
	return plans, notices, err
}

// planUnrefreshed plans against the version in state, which cannot change, and not the current one.
func (m Manager) planUnrefreshed(ctx context.Context, prior State, spec Spec) (_ Plan, _ []Notice, err error) {
	defer store.Withhold(&err, prior.Value, spec.Value)
	compares := prior.comparesWithStore(spec)
	if !compares && !prior.writes(spec) && !m.edited(prior, spec) && prior.Form == spec.Form {
		return Plan{}, nil, nil
	}
	value := noValue
	if compares {
		value = valueRequired
	}
	secret, err := m.confirm(store.AwaitAccess(ctx), prior, value)
	if errors.Is(err, store.ErrNotFound) {
		write := prior.writes(spec) && !compares
		return Plan{Write: write, NewVersion: write}, nil, nil
	}
	if err != nil {
		return Plan{}, nil, err
	}
	if compares && !prior.at(secret.Stamp) {
		// Where that version is gone or disabled, the value waits for the next plan.
		recorded, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Version: prior.Version, Parts: store.WithValue})
		if secret.Value = spec.Value; err == nil && recorded.Value.Present() && prior.at(recorded.Stamp) {
			secret.Value = recorded.Value
		}
	}
	return m.PlanUpdate(ctx, prior, spec, &secret)
}

// emptied reports whether every secret has gone without a refresh seeing it, as when their vault is replaced.
func (s Set) emptied(ctx context.Context, prior SetState, found map[string]store.Secret) (bool, error) {
	if found != nil || len(prior.Members) == 0 {
		return false, nil
	}
	keys, missing := keysOf(prior.Members), 0
	var t tally
	for _, some := range [][]string{keys[:1], keys[1:]} {
		before := missing
		s.each(ctx, &t, some, func(ctx context.Context, key string) (func(), []Notice, error) {
			m := s.member(key)
			err := m.CheckPlace(ctx, prior.Members[key].Place)
			if err == nil {
				_, err = m.Store.Read(store.AwaitAccess(ctx), store.Query{Name: m.Address.Name})
			}
			if store.Withhold(&err, prior.Members[key].Value); Missing(err) {
				return func() { missing++ }, nil, nil
			}
			return nil, nil, err
		})
		if missing-before < len(some) {
			return false, firstErrors(t.errors)
		}
	}
	return true, nil
}

// CheckUnseen checks what can be checked without a store.
func (s Set) CheckUnseen(ctx context.Context, spec SetSpec, mayExist bool) ([]Notice, error) {
	var t tally
	s.each(ctx, &t, keysOf(spec.Members), func(_ context.Context, key string) (func(), []Notice, error) {
		notices, err := s.member(key).CheckUnseen(spec.Members[key], mayExist)
		return nil, notices, err
	})
	return s.report(&t)
}

// PlanDestroy warns of the values that destroying the set would lose.
func (s Set) PlanDestroy(ctx context.Context, prior SetState) []Notice {
	var t tally
	s.planRemoval(ctx, &t, prior, keysOf(prior.Members))
	notices, _ := s.report(&t)
	return notices
}

func (s Set) planRemoval(ctx context.Context, t *tally, prior SetState, keys []string) {
	s.each(ctx, t, keys, func(ctx context.Context, key string) (func(), []Notice, error) {
		return nil, s.member(key).PlanDestroy(ctx, prior.Members[key], func(string) bool { return false }), nil
	})
}

func removedKeys(prior SetState, spec SetSpec) []string {
	return slices.DeleteFunc(keysOf(prior.Members), func(key string) bool {
		_, stays := spec.Members[key]
		return stays
	})
}

// AgainstReplacing says why the change must not be forced into a replacement, if there is a reason. unlisted
// are the keys that destroying the set would prune.
func AgainstReplacing(prior SetState, spec SetSpec, plans SetPlan, unlisted []string) string {
	for _, key := range slices.Sorted(maps.Keys(spec.Members)) {
		if _, pruned := slices.BinarySearch(unlisted, key); pruned {
			return key + ": the old set would prune it before the new one could adopt it\nList it in one apply, and replace the set in another"
		}
		if member, managed := prior.Members[key]; managed {
			if reason := againstReplacing(member, spec.Members[key], plans[key].Write); reason != "" {
				return key + ": " + reason
			}
		}
	}
	return ""
}
