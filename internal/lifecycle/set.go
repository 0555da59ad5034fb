package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Set runs the lifecycle of the secrets under one location, with a Manager for each.
type Set struct {
	// Manager has the location as its Address, and the set's id as its Holder.
	Manager
	// Timeout applies to each key, so that it need not grow with the set.
	Timeout time.Duration
	// Progress, if set, is called each time a step finishes a key.
	Progress func(done, total int)
}

// SetSpec is what a configuration asks of a set.
type SetSpec struct {
	Members map[string]Spec
	Prune   Prune
	// OnDestroy applies to keys that are removed from the set, and says whether a prune purges.
	OnDestroy OnDestroy
}

// SetState is a set as it was last applied or refreshed.
type SetState struct {
	Members map[string]State
	// Unlisted are the keys that a prune may delete.
	Unlisted []string
}

// Member returns the manager of a key.
func (s Set) Member(key string) Manager {
	m := s.Manager
	m.Address, m.key = store.Location(s.Address).Address(key), key
	return m
}

func (s Set) canonicalKey(key string) string { return s.Rules.Canonical(s.Address.Name + key) }

// CheckKeys refuses keys that the store would refuse, or treat as the same secret.
func (s Set) CheckKeys(keys []string) error {
	var problems []error
	seen := make(map[string]string, len(keys))
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if err := s.Rules.CheckName(s.Address.Name + key); err != nil || key == "" {
			problems = append(problems, fmt.Errorf("the key %q: %w", key, cmp.Or(err, errors.New("it is empty"))))
		} else if other, collides := seen[s.canonicalKey(key)]; collides {
			problems = append(problems, fmt.Errorf("the keys %q and %q are one secret in this store: keep one", other, key))
		}
		seen[s.canonicalKey(key)] = key
	}
	return firstErrors(problems)
}

// List returns the secrets under the location, by key.
func (s Set) List(ctx context.Context, parts store.Parts) (map[string]store.Secret, error) {
	ctx, cancel := store.WithTimeout(ctx, s.Timeout)
	defer cancel()
	secrets, err := s.Store.List(ctx, s.Address.Name, parts)
	listed := make(map[string]store.Secret, len(secrets))
	for _, secret := range secrets {
		if key := store.Location(s.Address).Key(secret.Name); key != "" {
			listed[key] = secret
		}
	}
	return listed, err
}

// Refresh returns the set as the store has it, without the keys that are gone.
func (s Set) Refresh(ctx context.Context, prior SetState, spec SetSpec) (SetState, error) {
	members, _, err := Each(ctx, s, Keys(prior.Members), func(ctx context.Context, key string, m Manager) (*State, []Notice, error) {
		result, err := m.Refresh(ctx, prior.Members[key])
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil, nil
		}
		return &result.State, nil, err
	})
	if all, joined := err.(interface{ Unwrap() []error }); joined { // as Each joins them
		return SetState{}, all.Unwrap()[0] // the rest nearly always say the same
	}
	state := SetState{Members: make(map[string]State, len(members))}
	for key, member := range members {
		if member != nil {
			state.Members[key] = *member
		}
	}
	state.Unlisted, err = s.Unlisted(ctx, prior, spec)
	return state, err
}
