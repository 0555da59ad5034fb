package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Values returns every value under the location that can be read, by key. With pinned versions it returns
// exactly those instead.
func (s Set) Values(ctx context.Context, pinned map[string]string) (map[string]store.Secret, []Notice, error) {
	if pinned == nil {
		secrets, notices, err := s.Contents(ctx, store.WithValue)
		maps.DeleteFunc(secrets, func(_ string, secret store.Secret) bool { return !secret.Value.Present() })
		return secrets, notices, err
	}
	return s.values(ctx, keysOf(pinned), nil, pinned)
}

// Contents returns the secrets under the location by key, with these parts. A disabled one has no value.
func (s Set) Contents(ctx context.Context, parts store.Parts) (map[string]store.Secret, []Notice, error) {
	listed, err := s.list(ctx, parts)
	if err != nil || !parts.Has(store.WithValue) {
		return listed, nil, err
	}
	return s.values(ctx, keysOf(listed), listed, nil)
}

// values reads what a listing left out, or the pinned versions.
func (s Set) values(ctx context.Context, keys []string, listed map[string]store.Secret, pinned map[string]string) (map[string]store.Secret, []Notice, error) {
	secrets := map[string]store.Secret{}
	var t tally
	s.each(ctx, &t, keys, func(ctx context.Context, key string) (func(), []Notice, error) {
		m, secret := s.member(key), listed[key]
		notices, query := m.readNotices(secret), store.Query{Name: m.Address.Name, Parts: store.WithValue}
		var err error
		switch {
		case pinned != nil:
			// The current version is nearly always the one, and can be read in a batch.
			if secret, notices, err = m.Get(ctx, query); err != nil || secret.Version != pinned[key] {
				query.Version = pinned[key]
				secret, notices, err = m.Get(ctx, query)
			}
		case secret.Attrs.Disabled():
			notices = []Notice{m.notice("is disabled", "Its value cannot be read, so it is left out.")}
		case !secret.Value.Present():
			if secret, notices, err = m.Get(ctx, query); errors.Is(err, store.ErrNotFound) {
				return nil, nil, nil
			}
			secret.Attrs = store.Overlay(listed[key].Attrs, secret.Attrs)
		}
		return func() { secrets[key] = secret }, notices, err
	})
	notices, err := s.report(&t)
	return secrets, notices, err
}

// Importable returns where each secret under the location is, by name. It reads no value, and leaves out
// what the store maintains itself.
func (s Set) Importable(ctx context.Context) ([]Record, error) {
	listed, err := s.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	place, err := s.Place(ctx)
	var records []Record
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		if address := s.Address; !listed[key].Managed {
			address.Name = listed[key].Name
			records = append(records, Record{Address: address, Place: place})
		}
	}
	return records, err
}

func (s Set) list(ctx context.Context, parts store.Parts) (map[string]store.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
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
