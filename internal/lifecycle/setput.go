package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Copies returns the puts that copy every secret of another set here.
func (s Set) Copies(ctx context.Context, from Set) (map[string]Put, []Notice, error) {
	secrets, notices, err := from.Values(ctx, nil)
	if err != nil {
		return nil, notices, err
	}
	puts := make(map[string]Put, len(secrets))
	var t tally
	s.each(ctx, &t, keysOf(secrets), func(ctx context.Context, key string) (func(), []Notice, error) {
		put, notices, err := s.member(key).Copy(ctx, from.member(key), secrets[key])
		return func() { puts[key] = put }, notices, err
	})
	more, err := s.report(&t)
	return puts, append(notices, more...), err
}

// PlanPuts says what each put would do, or names every key that the store would refuse.
func (s Set) PlanPuts(ctx context.Context, puts map[string]Put) (map[string]Effect, []Notice, error) {
	if err := s.CheckKeys(keysOf(puts)); err != nil {
		return nil, nil, err
	}
	effects, refused := make(map[string]Effect, len(puts)), map[string]error{}
	var t tally
	s.each(ctx, &t, keysOf(puts), func(ctx context.Context, key string) (func(), []Notice, error) {
		effect, notices, err := s.member(key).PlanPut(ctx, puts[key])
		if errors.As(err, new(*store.Problem)) {
			return func() { refused[key] = fmt.Errorf("%s: %w", key, err) }, nil, nil
		}
		return func() { effects[key] = effect }, notices, err
	})
	for _, key := range slices.Sorted(maps.Keys(refused)) {
		t.errors = append(t.errors, refused[key])
	}
	notices, err := s.report(&t)
	return effects, notices, err
}

// PutAll makes the planned puts, and returns the keys that it wrote, after a failure too.
func (s Set) PutAll(ctx context.Context, puts map[string]Put, effects map[string]Effect) (written []string, _ error) {
	var t tally
	changing := slices.DeleteFunc(keysOf(effects), func(key string) bool { return effects[key] == Unchanged })
	s.each(ctx, &t, changing, func(ctx context.Context, key string) (func(), []Notice, error) {
		if _, err := s.member(key).Put(ctx, puts[key], effects[key]); err != nil {
			return nil, nil, err
		}
		return func() { written = append(written, key) }, nil, nil
	})
	_, err := s.report(&t)
	return written, err
}
