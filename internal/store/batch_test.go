package store_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// work runs count jobs, ten at a time as core does, on synctest's clock.
func work(count int, job func(i int)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, 10)
	for i := range count {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			job(i)
		})
	}
	group.Wait()
}

func TestBatcherFillsItsBatches(t *testing.T) {
	for _, size := range []int{10, 50} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			var sizes []int
			batcher := store.Batcher[int, int]{Size: size, Call: func(_ context.Context, keys []int) (map[int]int, error) {
				time.Sleep(20 * time.Millisecond)
				mu.Lock()
				defer mu.Unlock()
				sizes = append(sizes, len(keys))
				answers := map[int]int{}
				for _, key := range keys {
					answers[key] = -key
				}
				return answers, nil
			}}
			work(1000, func(i int) {
				time.Sleep(time.Duration(i%10) * 3 * time.Millisecond) // core's own work spreads them out
				if answer, answered := batcher.Do(t.Context(), i); answered && answer != -i {
					t.Errorf("%d got %d", i, answer)
				} else if !answered {
					time.Sleep(20 * time.Millisecond)
					mu.Lock()
					defer mu.Unlock()
					sizes = append(sizes, 1)
				}
			})
			if len(sizes) > 110 || slices.Max(sizes) > size {
				t.Errorf("%d calls: %v", len(sizes), sizes)
			}
		})
	}
}

func TestBatcherGivesUpOnlyAfterADenial(t *testing.T) {
	for failure, want := range map[error]int{store.ErrDenied: 1, errors.New("one bad name"): 3} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			batcher := store.Batcher[int, int]{Size: 10, Call: func(context.Context, []int) (map[int]int, error) {
				calls++
				return nil, failure
			}}
			for range 3 {
				work(10, func(i int) {
					if _, answered := batcher.Do(t.Context(), i); answered {
						t.Error("a failed batch gave an answer")
					}
				})
			}
			if calls != want {
				t.Errorf("%v: %d batch calls, want %d", failure, calls, want)
			}
		})
	}
}

func TestBatcherDropsAKeyWhoseCallerGaveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent []int
		batcher := store.Batcher[int, int]{Size: 10, Call: func(_ context.Context, keys []int) (map[int]int, error) {
			sent = slices.Sorted(slices.Values(keys))
			return nil, nil
		}}
		work(3, func(i int) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*time.Second+time.Microsecond)
			defer cancel()
			batcher.Do(ctx, i)
		})
		if !slices.Equal(sent, []int{1, 2}) {
			t.Errorf("sent %v", sent)
		}
	})
}

func TestPacerSettlesAtTheQuota(t *testing.T) {
	for _, quota := range []float64{3, 40} {
		synctest.Test(t, func(t *testing.T) {
			const calls, burst = 600, 20
			var pacer store.Pacer
			var throttled sync.Map
			bucket, start := rate.NewLimiter(rate.Limit(quota), burst), time.Now()
			work(calls, func(int) {
				_ = store.Retry(t.Context(), func() error {
					return pacer.Do(t.Context(), "call", func() error {
						allowed := bucket.Allow()
						if time.Sleep(20 * time.Millisecond); !allowed {
							throttled.Store(new(int), nil)
							return store.Temporary(store.ErrThrottled)
						}
						return nil
					})
				})
			})
			refused := 0
			for range throttled.Range {
				refused++
			}
			if took, least := time.Since(start).Seconds(), (calls-burst)/quota; took > 1.1*least || refused > calls/5 {
				t.Errorf("at %v a second: %.1f s where %.1f is the least, with %d refused", quota, took, least, refused)
			}
		})
	}
}
