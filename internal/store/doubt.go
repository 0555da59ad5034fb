package store

import (
	"context"
	"sync/atomic"
	"time"
)

// Grace is how long a step that must not be left half done may go on after an interrupt or a timeout.
const Grace = 5 * time.Second

// Outlasting returns a context that ends Grace after ctx does.
func Outlasting(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(Grace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

type watchKey struct{}

// WatchWrites returns a context, and a function that tells whether a call made with it may have changed anything.
func WatchWrites(ctx context.Context) (_ context.Context, mayHaveWritten func() bool) {
	var noted atomic.Bool
	return context.WithValue(ctx, watchKey{}, func() {
		noted.Store(true)
		NoteWrite(ctx, 0) // for whoever watches further out
	}), noted.Load
}

// NoteWrite is for drivers, which must call it after each attempt at a write, their SDK's own retries too, with
// the HTTP status of the answer, or 0 for none. Only a refusal proves that nothing changed.
func NoteWrite(ctx context.Context, status int) {
	if note, watched := ctx.Value(watchKey{}).(func()); watched && status/100 != 4 {
		note()
	}
}
