package store

import (
	"errors"
	"fmt"
)

// SignInError says that a call was not made, or not accepted, for want of the right credentials. It is
// of no kind and wraps nothing: a refused sign-in must not pass for the store's denial or its "not found".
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

// NonRetriable does the same for Azure's.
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
