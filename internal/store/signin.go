package store

import (
	"errors"
	"fmt"
)

// SignInError says that a call was not made, or not accepted, because the credentials are missing or wrong. It wraps no
// other error, so that a failed sign-in is never mistaken for ErrDenied or ErrNotFound.
type SignInError struct {
	Cloud string
	Way   string // what was tried, and where its settings came from
	Cause string // scrubbed
	Hint  string // what to do next
	// Transient says that the service was busy, so that another try may succeed.
	Transient bool
	// Final says that the credentials work and are the wrong ones, so a plan fails at once.
	Final bool
}

func (e *SignInError) Error() string {
	return fmt.Sprintf("cannot sign in to %s with %s: %s\n%s", e.Cloud, e.Way, e.Cause, e.Hint)
}

// RetryableError keeps AWS's SDK from repeating the call that needed the sign-in.
func (*SignInError) RetryableError() bool { return false }

// NonRetriable keeps Azure's SDK from repeating the call that needed the sign-in.
func (*SignInError) NonRetriable() {}

// FailedSignIn returns the SignInError within an SDK's error, ready for Retry, or nil if there is none.
func FailedSignIn(err error) error {
	failure, found := errors.AsType[*SignInError](err)
	switch {
	case !found:
		return nil
	case failure.Transient:
		return Temporary(failure)
	}
	return failure
}
