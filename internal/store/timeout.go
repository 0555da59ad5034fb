package store

import (
	"context"
	"sync"
	"time"
)

// Grace is how long a step may continue after an interrupt or a timeout, if it must not be left half done.
const Grace = 5 * time.Second

// WithGrace returns a context that ends Grace after ctx does.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(Grace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// WithTimeout is like context.WithTimeout, but time that a call spends queued in a Pacer does not count, as
// long as the queue moves. A large apply under a low quota therefore takes as long as it needs.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	t := &timeout{Context: ctx, outer: timeoutOf(parent), end: time.Now().Add(limit)}
	t.timer = time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })
	return t, func() {
		t.timer.Stop()
		cancel(context.Canceled)
	}
}

// timeout is a context with a deadline that can be paused.
type timeout struct {
	context.Context

	outer *timeout // the enclosing one, which pauses with it
	timer *time.Timer

	mu       sync.Mutex
	end      time.Time
	pauses   int // concurrent calls can pause it at the same time
	pausedAt time.Time
}

type timeoutKey struct{}

func timeoutOf(ctx context.Context) *timeout {
	t, _ := ctx.Value(timeoutKey{}).(*timeout)
	return t
}

func (t *timeout) Value(key any) any {
	if key == (timeoutKey{}) {
		return t
	}
	return t.Context.Value(key)
}

func (t *timeout) Err() error {
	if t.Context.Err() != nil && timedOut(t.Context) {
		return context.DeadlineExceeded
	}
	return t.Context.Err()
}

func timedOut(ctx context.Context) bool { return context.Cause(ctx) == context.DeadlineExceeded } //nolint:errorlint // it is never wrapped

func (t *timeout) pause() {
	for ; t != nil; t = t.outer {
		t.mu.Lock()
		if t.pauses++; t.pauses == 1 {
			t.pausedAt = time.Now()
			t.timer.Stop()
		}
		t.mu.Unlock()
	}
}

// resume ends a pause. If extend is false, the pause counts against the timeout after all.
func (t *timeout) resume(extend bool) {
	for ; t != nil; t = t.outer {
		t.mu.Lock()
		if extend {
			t.end = t.end.Add(time.Since(t.pausedAt))
		}
		t.pausedAt = time.Now()
		if t.pauses--; t.pauses == 0 || !t.pausedAt.Before(t.end) {
			t.timer.Reset(time.Until(t.end))
		}
		t.mu.Unlock()
	}
}
