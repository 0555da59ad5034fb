//go:build live

package keyvault_test

import (
	"os"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/storetest"
)

func TestLive(t *testing.T) {
	vault := os.Getenv("HOLDFAST_LIVE_KEY_VAULT")
	if vault == "" {
		t.Skip("HOLDFAST_LIVE_KEY_VAULT is not set")
	}
	storetest.Run(t, target(storetest.Live(t, keyvault.Kind, vault)))
}
