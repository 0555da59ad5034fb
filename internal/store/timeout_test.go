package store_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// underQuota makes many calls at once, each with a short timeout, to a service that allows one in each interval.
func underQuota(ctx context.Context, interval time.Duration) error {
	var pacer store.Pacer
	var group errgroup.Group
	allowed := time.NewTicker(interval)
	defer allowed.Stop()
	for range 300 {
		group.Go(func() error {
			ctx, cancel := store.WithTimeout(ctx, 30*time.Second)
			defer cancel()
			return store.Retry(ctx, func() error {
				return pacer.Do(ctx, "write", func() error {
					select {
					case <-allowed.C:
						return nil
					default:
						return store.Temporary(store.ErrThrottled)
					}
				})
			})
		})
	}
	return group.Wait()
}

func TestTheTimeoutWaitsWhileTheQueueMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if err := underQuota(t.Context(), time.Second/3); err != nil || time.Since(start) < 90*time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestTheTimeoutEndsAQueueThatIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if err := underQuota(t.Context(), 24*time.Hour); !errors.Is(err, store.ErrThrottled) || time.Since(start) > 2*time.Minute {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
