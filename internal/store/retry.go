package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 2 * time.Second
)

type temporaryError struct {
	error
	after time.Duration
}

func (e temporaryError) Unwrap() error { return e.error }

// endedError is the last failure before a context ended.
type endedError struct {
	cause       error
	interrupted bool
}

func (e endedError) Unwrap() error { return e.cause }

func (e endedError) Error() string {
	if e.interrupted {
		return fmt.Sprintf("interrupted: %v", e.cause)
	}
	return fmt.Sprintf("timed out: %v\nRun it again, or with a longer timeout", e.cause)
}

// Temporary marks an error that Retry waits out.
func Temporary(err error) error { return TemporaryFor(err, 0) }

// TemporaryFor marks an error that Retry waits out for at least as long as the service asked.
func TemporaryFor(err error, after time.Duration) error { return temporaryError{err, after} }

// Retry repeats call, with growing and jittered pauses, while it fails with a Temporary error.
// When ctx ends it reports the last such error, which says more than the deadline does.
func Retry(ctx context.Context, call func() error) error {
	var last error
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := call()
		var temporary temporaryError
		switch {
		case errors.As(err, &temporary):
			last = temporary.error
		case err == nil || ctx.Err() == nil || last == nil && errors.As(err, new(endedError)):
			return err
		case last == nil:
			last = err
		}
		select {
		case <-time.After(temporary.after + pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return endedError{last, errors.Is(ctx.Err(), context.Canceled)}
		}
	}
}

// AwaitRecovery reads a secret that was just recovered, which reads may not find at once.
func AwaitRecovery(ctx context.Context, from Store, query Query) (secret Secret, err error) {
	err = Retry(ctx, func() error {
		if secret, err = from.Read(ctx, query); errors.Is(err, ErrNotFound) {
			return Temporary(fmt.Errorf("%s is still being recovered", query.Name))
		}
		return err
	})
	return secret, err
}

type awaitKey struct{}

// AwaitAccess makes drivers retry the denials that a newly granted role causes until it takes effect.
func AwaitAccess(ctx context.Context) context.Context {
	return context.WithValue(ctx, awaitKey{}, true)
}

// WithoutAwait undoes AwaitAccess, for a call whose denial the caller can do without.
func WithoutAwait(ctx context.Context) context.Context {
	return context.WithValue(ctx, awaitKey{}, false)
}

// AwaitsAccess reports whether drivers are to wait for access.
func AwaitsAccess(ctx context.Context) bool { return ctx.Value(awaitKey{}) == true }
