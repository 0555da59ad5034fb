//go:build live

package secretsmanager_test

import (
	"os"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/secretsmanager"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/storetest"
)

func TestLive(t *testing.T) {
	region := os.Getenv("HOLDFAST_LIVE_AWS_REGION")
	if region == "" {
		t.Skip("HOLDFAST_LIVE_AWS_REGION is not set")
	}
	storetest.Run(t, target(storetest.Live(t, secretsmanager.Kind, region), "holdfast-test/"))
}
