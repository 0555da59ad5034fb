package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 2 * time.Second

	// AttemptLimit is how long a driver waits for the answer to one HTTP request.
	AttemptLimit = 10 * time.Second
	// A service that gives no answer is given up on after this many attempts, and no sooner than this.
	unansweredAttempts = 3
	unansweredTime     = time.Second
)

type temporaryError struct {
	error
	after      time.Duration
	unanswered bool
}

func (e temporaryError) Unwrap() error { return e.error }

// Temporary marks an error that Retry retries until the timeout.
func Temporary(err error) error { return temporaryError{error: err} }

// TemporaryFor is Temporary, for a service that said how long to wait.
func TemporaryFor(err error, after time.Duration) error {
	return temporaryError{error: err, after: after}
}

// Unanswered marks a failed or stalled connection. Retry tries it only a few times, because a wrong
// address looks the same.
func Unanswered(err error) error { return temporaryError{error: err, unanswered: true} }

// Retry repeats call, with growing and jittered pauses, while it fails with a Temporary or Unanswered error. When ctx
// ends it returns the last such error, which says more than the deadline does. If any attempt's error matches
// ErrMayHaveWritten, so does the returned error.
func Retry(ctx context.Context, call func() error) (result error) {
	var last error
	var mayHaveWritten bool
	defer func() {
		if mayHaveWritten {
			result = MayHaveWritten(result)
		}
	}()
	unanswered, lastAnswer := 0, time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := call()
		mayHaveWritten = mayHaveWritten || errors.Is(err, ErrMayHaveWritten)
		temporary, retries := errors.AsType[temporaryError](err)
		switch {
		case retries:
			last = temporary.error
		case err == nil || ctx.Err() == nil || last == nil && errors.As(err, new(endedError)):
			return err
		case last == nil:
			last = err
		}
		if unanswered++; !temporary.unanswered {
			unanswered, lastAnswer = 0, time.Now()
		} else if unanswered >= unansweredAttempts && time.Since(lastAnswer) >= unansweredTime {
			return last
		}
		wait := temporary.after + pause/2 + rand.N(pause/2)
		if ctx.Err() == nil {
			slog.InfoContext(ctx, "retrying", "cause", loggable(last), "after", wait.Round(time.Millisecond))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return endedError{last, timedOut(ctx)}
		}
	}
}

// endedError is the last failure before a context ended.
type endedError struct {
	cause    error
	timedOut bool
}

func (e endedError) Unwrap() error { return e.cause }

func (e endedError) Error() string {
	if e.timedOut {
		return fmt.Sprintf("timed out: %v\nRun it again, or with a longer timeout", e.cause)
	}
	return fmt.Sprintf("interrupted: %v", e.cause)
}

// AwaitRecovery repeats a read of a secret that was just recovered, which reads may not find at once.
func AwaitRecovery(ctx context.Context, read func() (Secret, error)) (secret Secret, err error) {
	err = Retry(ctx, func() error {
		if secret, err = read(); errors.Is(err, ErrNotFound) {
			return Temporary(errors.New("the secret is still being recovered"))
		}
		return err
	})
	return secret, err
}
