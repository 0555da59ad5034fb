//go:build live

package vaultkv_test

import (
	"os"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/storetest"
)

func TestLive(t *testing.T) {
	mount := os.Getenv("HOLDFAST_LIVE_VAULT_MOUNT")
	if mount == "" {
		t.Skip("HOLDFAST_LIVE_VAULT_MOUNT is not set")
	}
	storetest.Run(t, storetest.Target{Store: storetest.Live(t, vaultkv.Kind, mount), Rules: vaultkv.Rules, Prefix: "holdfast-test/", Separator: "/"})
}
