package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The kinds of failure that callers act on. Test for them with errors.Is.
var (
	ErrNotFound  = errors.New("not found")
	ErrExists    = errors.New("already exists")
	ErrDeleted   = errors.New("deleted but recoverable")
	ErrProtected = errors.New("protected from purging")
	ErrNoStore   = errors.New("the store does not exist")
	ErrThrottled = errors.New("throttled")
	ErrDenied    = errors.New("denied")
	// ErrTagsDenied is the ErrDenied of a call that reads or writes tags.
	ErrTagsDenied = fmt.Errorf("tagging %w", ErrDenied)
)

// Error is a failed call. It keeps text only, never the SDK's error, which may hold the request.
type Error struct {
	Kind    error  // one of the kinds above, or nil
	Call    string // "PutParameter /app/db"
	Code    string // the service's
	Message string // the service's, scrubbed
	Hint    string // what to do next
}

func (e *Error) Error() string {
	text := e.Call
	for _, part := range []string{e.Code, e.Message} {
		if part != "" {
			text += ": " + part
		}
	}
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	return text
}

func (e *Error) Unwrap() error { return e.Kind }

// Withhold takes the service's message out of *err if it repeats one of these values. A driver can see to
// that only for the value that a call sends, and reads and tag calls send none.
func Withhold(err *error, values ...Value) {
	failure, failed := errors.AsType[*Error](*err)
	if failed && slices.ContainsFunc(values, func(value Value) bool { return value.isIn(failure.Message) }) {
		*err = rewordedError{*err, strings.ReplaceAll((*err).Error(), failure.Message, withheld)}
	}
}

type rewordedError struct {
	cause error
	text  string
}

func (e rewordedError) Error() string { return e.text }

func (e rewordedError) Unwrap() error { return e.cause }

// Problem is a mistake in one argument, found without writing anything.
type Problem struct {
	Argument string
	Message  string
}

// Problemf describes a mistake in the named argument.
func Problemf[A ~string](argument A, format string, args ...any) error {
	return &Problem{Argument: string(argument), Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Message }
