package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Prune says when a set deletes the secrets under its location that it does not list.
type Prune string

// The choices for Prune. The first is the default.
const (
	PruneNever     Prune = "never"
	PruneOnDestroy Prune = "on_destroy"
	PruneAlways    Prune = "always"
)

// CheckDeletable refuses to delete by a prefix that could match the beginning of another name, as "app" does "application".
func (s Set) CheckDeletable() error {
	if location := store.Location(s.Address); !location.Root() && !strings.HasSuffix(location.Name, s.Rules.Separator) {
		whole := location
		whole.Name += s.Rules.Separator
		return fmt.Errorf("%s does not end at a separator, so it also matches longer names\nTo delete by a prefix, give %s", location, whole)
	}
	return nil
}

// Unlisted returns the keys that a prune would delete: those under the location that are not the set's, and that
// nobody holds. If prunes purge, a key that was listed before stays until it is purged.
func (s Set) Unlisted(ctx context.Context, state SetState, spec SetSpec) ([]string, error) {
	if spec.Prune == PruneNever || s.CheckDeletable() != nil {
		return nil, nil
	}
	listed, err := s.List(ctx, 0)
	if err != nil {
		return nil, err
	}
	for _, key := range state.Unlisted {
		if spec.OnDestroy == Purge {
			listed[key] = store.Secret{}
		}
	}
	own := make(map[string]bool, len(state.Members))
	for key := range state.Members {
		own[s.canonicalKey(key)] = true
	}
	others := slices.DeleteFunc(Keys(listed), func(key string) bool { return own[s.canonicalKey(key)] })
	prunable, _, err := Each(ctx, s, others, func(ctx context.Context, _ string, m Manager) (bool, []Notice, error) {
		_, prunable, err := m.prunable(ctx, spec.OnDestroy)
		return prunable, nil, err
	})
	return slices.DeleteFunc(slices.Sorted(slices.Values(others)), func(key string) bool { return !prunable[key] }), err
}

// prunable returns the secret, and whether a prune may delete it: it exists, has no holder, and is not managed by the service.
func (m Manager) prunable(ctx context.Context, how OnDestroy) (store.Secret, bool, error) {
	current, holders, err := m.ReadHolders(ctx, Record{})
	if errors.Is(err, store.ErrNotFound) && how == Purge {
		current, err = m.AwaitDeleted(ctx, m.Run.started)
		holders = MarksIn(current.Tags)
	}
	if Missing(err) {
		return current, false, nil
	}
	return current, err == nil && len(holders) == 0 && !current.Managed, err
}

// PlanPrune names the keys that an apply will prune. It refuses if another resource is about to take one over.
func (s Set) PlanPrune(keys []string, account Account, how OnDestroy) ([]Notice, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	refusals := map[string]error{}
	for _, key := range keys {
		_, refusals[key] = s.Run.ledger.depart(departure{party: s.Member(key).party(&account, nil), Cause: destroyed, Deletes: true, Irreplaceable: true})
	}
	return []Notice{s.Notice("will be pruned", "These secrets are not in the configuration, and will be deleted: %s. %s", strings.Join(keys, ", "), s.fate(how))}, KeyErrors(refusals)
}

// prune deletes the keys that a plan showed, unless they have a holder by now. It returns the keys that failed or were
// not tried.
func (s Set) prune(ctx context.Context, keys []string, how OnDestroy) (left []string, _ []Notice, _ error) {
	if s.CheckDeletable() != nil { // only state from the first release can list such keys
		return nil, nil, nil
	}
	done, notices, err := Each(ctx, s, keys, func(ctx context.Context, _ string, m Manager) (bool, []Notice, error) {
		unlock, err := m.Lock(ctx)
		if err != nil {
			return false, nil, err
		}
		defer unlock()
		var notices []Notice
		current, prunable, err := m.prunable(ctx, how)
		if prunable {
			notices, err = m.Delete(ctx, current, how, nil)
		}
		return err == nil, notices, err
	})
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return done[key] }), notices, err
}

// wholeSet is the holder of the ledger's entries for a set's location, which stand for the secrets that its destroy prunes.
const wholeSet = "set"

// PlanPruningDestroy enters the destroy of a set that prunes, so that the plan is refused if it only renames the set.
func (s Set) PlanPruningDestroy(account Account) error {
	_, err := s.Run.ledger.depart(departure{party: s.party(&account, nil), Holder: wholeSet, Cause: destroyed, Deletes: true, Irreplaceable: true})
	return err
}

// PlanNewSet enters a new set, which is the other half of such a rename.
func (s Set) PlanNewSet() error {
	return s.Run.ledger.arrive(arrival{party: s.party(nil, nil), Gives: configuredValue})
}

// CheckPruningMove refuses a new location for a set whose destroy would prune these keys, unless the user asks for deletes.
func (s Set) CheckPruningMove(keys []string, how OnDestroy) error {
	if mayDelete(moved, how != Delete && how != Purge) {
		return nil
	}
	return fmt.Errorf("the new location would prune the secrets under %s that the set does not list: %s\n"+
		`To delete them, set on_destroy = "delete". To leave them, apply prune = "never" before the change`+ifDestroying, s.Address, listOf(keys))
}
