package store

import (
	"context"
	"sync"
	"time"
)

// failureLasts is how long a Lazy caches a failure before it fetches again.
const failureLasts = 10 * time.Second

// Lazy is a fact about a service that is fetched once. A failure is remembered briefly too, so that a
// thousand resources do not each wait for a service that is down. The zero Lazy is ready.
type Lazy[T any] struct {
	mu      sync.Mutex
	value   T
	err     error
	fetched time.Time
}

// Get returns the fact, and calls fetch if it is not known. fetch must end when ctx does.
func (l *Lazy[T]) Get(ctx context.Context, fetch func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fetched.IsZero() || l.err != nil && time.Since(l.fetched) > failureLasts {
		if l.value, l.err = fetch(); l.err == nil || ctx.Err() == nil {
			l.fetched = time.Now()
		}
	}
	return l.value, l.err
}
