package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// How long a batch stays open after its latest request: briefly when nothing suggests that another will
// come, and otherwise about as long as core takes to get to its next instances. While calls are slow, as
// under a quota, it waits as long as they take, since a fuller batch then saves more than the wait costs.
const (
	briefWait   = 2 * time.Millisecond
	patientWait = 30 * time.Millisecond
	longestWait = 400 * time.Millisecond
)

// Batcher joins concurrent requests into one call. It is only an optimisation: a caller that gets no answer from it
// makes its own single call, and reports that call's error.
type Batcher[K comparable, V any] struct {
	// Size is the most keys that Call takes.
	Size int
	// Call answers for as many of the keys as it can.
	Call func(ctx context.Context, keys []K) (map[K]V, error)

	mu     sync.Mutex
	open   *batch[K, V]
	active int           // requests that are waiting, in any batch
	peak   int           // the recent peak of active
	slow   time.Duration // how long recent calls took
	denied bool          // a batch call was denied: it needs its own permission
}

type batch[K comparable, V any] struct {
	keys    []K
	waiting int
	timer   *time.Timer

	ctx     context.Context
	cancel  context.CancelFunc
	done    chan struct{}
	answers map[K]V
}

// Do returns the answer for key, if a batch gives one.
func (b *Batcher[K, V]) Do(ctx context.Context, key K) (answer V, answered bool) {
	joined := b.join(ctx, key)
	if joined == nil {
		return answer, false
	}
	defer b.leave(joined, key)
	select {
	case <-joined.done:
		answer, answered = joined.answers[key]
	case <-ctx.Done():
	}
	return answer, answered
}

func (b *Batcher[K, V]) join(ctx context.Context, key K) *batch[K, V] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.denied {
		return nil
	}
	if b.open == nil {
		opened := &batch[K, V]{done: make(chan struct{})}
		opened.ctx, opened.cancel = context.WithCancel(context.WithoutCancel(ctx))
		opened.timer = time.AfterFunc(patientWait, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			if b.open == opened {
				b.peak = max(b.active, b.peak*9/10)
				b.send()
			}
		})
		b.open = opened
	}
	joined := b.open
	joined.keys = append(joined.keys, key)
	joined.waiting++
	b.active++

	// Callers run a fixed number of requests at once. When all of them are in this batch, no more can arrive.
	everyone := b.peak > 1 && b.active == b.peak && len(joined.keys) == b.peak
	b.peak = max(b.peak, b.active)
	switch {
	case everyone || len(joined.keys) == b.Size:
		b.send()
	case len(joined.keys) == b.peak:
		joined.timer.Reset(briefWait)
	default:
		joined.timer.Reset(min(max(patientWait, b.slow), longestWait))
	}
	return joined
}

func (b *Batcher[K, V]) leave(joined *batch[K, V], key K) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.active--
	if b.open == joined { // its caller has given up, so it must not be sent
		i := slices.Index(joined.keys, key)
		joined.keys = slices.Delete(joined.keys, i, i+1)
	}
	if joined.waiting--; joined.waiting == 0 {
		joined.cancel()
		if b.open == joined {
			b.open = nil
		}
	}
}

// send closes the open batch. A batch of one is not sent, and its caller makes the single call.
func (b *Batcher[K, V]) send() {
	sent := b.open
	b.open = nil
	sent.timer.Stop()
	go func() {
		defer close(sent.done)
		if len(sent.keys) == 1 {
			return
		}
		start := time.Now()
		answers, err := b.Call(sent.ctx, sent.keys)
		b.mu.Lock()
		defer b.mu.Unlock()
		sent.answers = answers
		b.slow = max(time.Since(start), b.slow*9/10)
		b.denied = b.denied || errors.Is(err, ErrDenied)
	}()
}
