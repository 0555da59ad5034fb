package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

const (
	// Workers is how many keys are worked on at once: enough to fill a store's largest batch twice.
	Workers = 100
	// shown is how many keys, or errors, a message lists.
	shown = 20
)

// Each runs do for the set's keys concurrently, each under the set's timeout, and starts no more after a failure. It
// returns the result of each key that it started, failed or not, and merges the notices that share a topic.
func Each[T any](ctx context.Context, s Set, keys []string, do func(_ context.Context, key string, member Manager) (T, []Notice, error)) (map[string]T, []Notice, error) {
	results, notices, failures := make(map[string]T, len(keys)), map[string][]Notice{}, map[string]error{}
	var mu sync.Mutex
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(Workers)
	for _, key := range slices.Sorted(slices.Values(keys)) {
		group.Go(func() error {
			if failed.Load() {
				return nil
			}
			ctx, cancel := store.WithTimeout(ctx, s.Timeout)
			defer cancel()
			result, said, err := do(ctx, key, s.Member(key))
			mu.Lock()
			defer mu.Unlock()
			if results[key] = result; len(said) > 0 {
				notices[key] = said
			}
			if err != nil {
				failed.Store(true)
				failures[key] = err
			}
			if s.Progress != nil {
				s.Progress(len(results), len(keys))
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in failures
	return results, merged(notices), KeyErrors(failures)
}

// merged combines the keys' notices into one for each topic.
func merged(byKey map[string][]Notice) []Notice {
	first, others := map[string]Notice{}, map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		for _, notice := range byKey[key] {
			if _, found := first[notice.topic]; found {
				others[notice.topic] = append(others[notice.topic], key)
			} else {
				first[notice.topic] = notice
			}
		}
	}
	var notices []Notice
	for _, topic := range slices.Sorted(maps.Keys(first)) {
		notice, keys := first[topic], listOf(others[topic])
		if notice.namesAll {
			keys = strings.Join(others[topic], ", ")
		}
		if keys != "" {
			notice.Summary += fmt.Sprintf(" (and %d more)", len(others[topic]))
			notice.Detail += "\nThe others: " + keys
		}
		notices = append(notices, notice)
	}
	return notices
}

// KeyErrors joins the errors of some keys, in order, and leaves out all but the first few.
func KeyErrors(byKey map[string]error) error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if byKey[key] != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, byKey[key]))
		}
	}
	return firstErrors(errs)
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

// Keys returns the keys of a map, in no order.
func Keys[V any](members map[string]V) []string { return slices.Collect(maps.Keys(members)) }
