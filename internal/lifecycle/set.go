package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

const (
	// workers is how many keys are in hand at once: enough to fill a store's largest batch twice.
	workers = 100
	// shown is how many keys, or errors, a message lists.
	shown = 20
)

// Set takes the secrets under one location through their lives, each as a Manager would.
type Set struct {
	// Manager has the location as its Address, and the set's id as its Holder.
	Manager
	// Timeout applies to each key, so that it need not grow with the set.
	Timeout time.Duration
	// Progress, if set, is told as each key of a step is done.
	Progress func(done, total int)
}

// SetSpec is what a configuration asks of a set.
type SetSpec struct {
	Members map[string]Spec
	Prune   Prune
	// OnDestroy applies to keys that are taken out, and says whether a prune purges.
	OnDestroy OnDestroy
}

// SetState is a set as it was last applied or refreshed.
type SetState struct {
	Members map[string]State
	// Unlisted are the keys that a prune may delete.
	Unlisted []string
}

func (s Set) member(key string) Manager {
	m := s.Manager
	m.Address = store.Location(s.Address).Address(key)
	return m
}

func (s Set) canonical(key string) string { return s.Rules.Canonical(s.Address.Name + key) }

// CheckKeys refuses keys that the store would refuse, or take for one another.
func (s Set) CheckKeys(keys []string) error {
	var problems []error
	seen := make(map[string]string, len(keys))
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if err := s.Rules.CheckName(s.Address.Name + key); err != nil || key == "" {
			problems = append(problems, fmt.Errorf("the key %q: %w", key, cmp.Or(err, errors.New("it is empty"))))
		} else if other, collides := seen[s.canonical(key)]; collides {
			problems = append(problems, fmt.Errorf("the keys %q and %q are one secret in this store: keep one", other, key))
		}
		seen[s.canonical(key)] = key
	}
	return firstErrors(problems)
}

// tally gathers what the keys report.
type tally struct {
	sync.Mutex

	notices map[string][]keyNotice // by what they say
	errors  []error
}

type keyNotice struct {
	key string
	Notice
}

// each runs do for the keys, and starts no more of them after a failure. do holds the tally's lock only
// through the function that it returns, in which it may touch what the keys share.
func (s Set) each(ctx context.Context, t *tally, keys []string, do func(context.Context, string) (keep func(), _ []Notice, _ error)) {
	var group errgroup.Group
	var failed atomic.Bool
	done := 0
	group.SetLimit(workers)
	for _, key := range slices.Sorted(slices.Values(keys)) {
		group.Go(func() error {
			if failed.Load() {
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, s.Timeout)
			defer cancel()
			keep, notices, err := do(ctx, key)
			t.Lock()
			defer t.Unlock()
			if keep != nil {
				keep()
			}
			if done++; s.Progress != nil {
				s.Progress(done, len(keys))
			}
			for _, notice := range notices {
				if t.notices == nil {
					t.notices = map[string][]keyNotice{}
				}
				t.notices[notice.what] = append(t.notices[notice.what], keyNotice{key, notice})
			}
			if err != nil {
				failed.Store(true)
				t.errors = append(t.errors, fmt.Errorf("%s: %w", key, err))
			}
			return nil
		})
	}
	_ = group.Wait() // errors are in the tally
}

// report gives one notice for all the keys of which the same is said.
func (s Set) report(t *tally) ([]Notice, error) {
	var notices []Notice
	for _, what := range slices.Sorted(maps.Keys(t.notices)) {
		same := t.notices[what]
		slices.SortFunc(same, func(a, b keyNotice) int { return strings.Compare(a.key, b.key) })
		notice := same[0].Notice
		var others []string
		for _, other := range same[1:] {
			others = append(others, other.key)
		}
		if len(others) > 0 {
			notice.Summary += fmt.Sprintf(" (and %d more)", len(others))
			notice.Detail += "\nThe others: " + listOf(others)
		}
		notices = append(notices, notice)
	}
	slices.SortFunc(t.errors, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return notices, firstErrors(t.errors)
}

func listOf(keys []string) string {
	if len(keys) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(keys[:shown], ", "), len(keys)-shown)
	}
	return strings.Join(keys, ", ")
}

func firstErrors(errs []error) error {
	if len(errs) > shown {
		errs = append(errs[:shown], fmt.Errorf("and %d more", len(errs)-shown))
	}
	return errors.Join(errs...)
}

func keysOf[V any](members map[string]V) []string { return slices.Collect(maps.Keys(members)) }

// Refresh returns the set as the store has it, without the keys that are gone, and each of its secrets.
func (s Set) Refresh(ctx context.Context, prior SetState, prune Prune) (SetState, map[string]store.Secret, error) {
	state, found := SetState{Members: map[string]State{}}, map[string]store.Secret{}
	var t tally
	s.each(ctx, &t, keysOf(prior.Members), func(ctx context.Context, key string) (func(), []Notice, error) {
		result, err := s.member(key).Refresh(ctx, prior.Members[key])
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil, nil
		}
		return func() { state.Members[key], found[key] = result.State, result.Secret }, nil, err
	})
	if len(t.errors) > 0 {
		return state, nil, t.errors[0] // the rest nearly always say the same
	}
	var err error
	state.Unlisted, err = s.Unlisted(ctx, prune, keysOf(prior.Members))
	return state, found, err
}
