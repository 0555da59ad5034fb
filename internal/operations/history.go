package operations

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// History returns the current version, and then the others from newest to oldest. A disabled version has no value.
func (m Secret) History(ctx context.Context, withValues bool) ([]store.Secret, error) {
	// The list alone does not always say which is current.
	current, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name})
	if err != nil {
		return nil, err
	}
	versions, err := m.Store.Versions(ctx, m.Address.Name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(versions, func(v store.Secret) bool { return v.Version == current.Version }); i > 0 {
		versions = slices.Concat(versions[i:i+1], versions[:i], versions[i+1:])
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(lifecycle.Workers)
	for i, version := range versions {
		if withValues && !m.Rules.Withholds(version.Attrs) {
			reads.Go(func() error {
				read, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Version: version.Version, Parts: store.WithValue})
				if versions[i].Value = read.Value; errors.Is(err, store.ErrNotFound) {
					return nil // the store has dropped it since
				}
				return err
			})
		}
	}
	return versions, reads.Wait()
}
