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
	// Each provider leaves connections open, so the servers are replaced after this many sequences.
	const batch = 50
	var mu sync.Mutex
	var total edits.Counts
	for first, end := *firstSeed, *firstSeed+uint64(*sequences); first < end; first += batch {
		inEachStore(t, func(t *testing.T, _ *cloud.Cloud, in edits.Store) {
			tests := map[string]func(*testing.T){}
			for seed := first; seed < min(first+batch, end); seed++ {
				tests[fmt.Sprint("seed", seed)] = func(t *testing.T) {
					counts := edits.Play(t, &inProcess{Stack: core.New(t.Context(), seed)}, in, seed, 8)
					mu.Lock()
					defer mu.Unlock()
					total = edits.Counts{Applied: total.Applied + counts.Applied, Refused: total.Refused + counts.Refused, Failed: total.Failed + counts.Failed}
				}
			}
			together(t, tests)
		})
	}
	t.Logf("%+v", total)
}
