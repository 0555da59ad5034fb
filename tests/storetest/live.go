//go:build live

package storetest

import (
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/stores"
)

// Live opens a region, vault or mount with the user's own credentials, as the provider would.
func Live(t *testing.T, kind store.Kind, scope string) store.Store {
	t.Helper()
	pool, err := stores.NewPool(stores.Options{})
	if err != nil {
		t.Fatal(err)
	}
	manager, err := pool.Manager(t.Context(), store.Address{Kind: kind, Scope: scope})
	if err != nil {
		t.Fatal(err)
	}
	return manager.Store
}
