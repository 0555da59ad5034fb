package provider_test

import (
	"flag"
	"fmt"
	"sync"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/core"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/edits"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

var (
	sequences = flag.Int("sequences", 12, "how many sequences TestEdits plays in each store")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first of them")
)

func TestEdits(t *testing.T) {
	inEachStore(t, func(t *testing.T, _ *cloud.Cloud, in edits.Store) {
		var mu sync.Mutex
		var total edits.Counts
		tests := map[string]func(*testing.T){}
		for seed := *firstSeed; seed < *firstSeed+uint64(*sequences); seed++ {
			tests[fmt.Sprint("seed", seed)] = func(t *testing.T) {
				counts := edits.Play(t, &inProcess{Stack: core.New(t.Context(), seed)}, in, seed, 8)
				mu.Lock()
				defer mu.Unlock()
				total = edits.Counts{Applied: total.Applied + counts.Applied, Refused: total.Refused + counts.Refused, Failed: total.Failed + counts.Failed}
			}
		}
		together(t, tests)
		t.Logf("%+v", total)
	})
}
