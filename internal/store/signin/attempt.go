// Package signin has the sign-in code that the stores share: settings that record where they came from, tolerant
// reading of credential files, and errors that never repeat a credential.
package signin

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// refusalMemory is how long a refused sign-in is cached, so that a thousand resources do not each try a wrong secret,
// or start the Azure CLI.
const refusalMemory = 10 * time.Second

// Attempt is one sign-in method, with the text for its errors.
type Attempt struct {
	Cloud, Way, Hint string
	// Describe returns what went wrong in an SDK's error, and whether that may be temporary.
	Describe func(error) (cause string, transient bool)
	Secrets  *Secrets

	mu     sync.Mutex
	failed error
	at     time.Time
}

// Try signs in, unless that has just been refused.
func Try[T any](ctx context.Context, a *Attempt, signIn func() (T, error)) (result T, err error) {
	if err := a.recentFailure(); err != nil {
		return result, err
	}
	if result, err = signIn(); err == nil {
		return result, nil
	}
	failure := a.Failure(err)
	if !failure.Transient && ctx.Err() == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.failed, a.at = failure, time.Now()
	}
	return result, failure
}

func (a *Attempt) recentFailure() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.at) > refusalMemory {
		return nil
	}
	return a.failed
}

// Failure returns a SignInError for this method. If err already contains one from an earlier step of a chain, it
// returns that instead.
func (a *Attempt) Failure(err error) *store.SignInError {
	if earlier, found := errors.AsType[*store.SignInError](err); found {
		return earlier
	}
	cause, transient := a.Describe(err)
	return &store.SignInError{Cloud: a.Cloud, Way: a.Way, Cause: a.Secrets.Scrub(cause), Hint: a.Hint, Transient: transient}
}

// Secrets are the credentials that a sign-in has sent, which a service's message may therefore repeat.
type Secrets struct {
	mu     sync.Mutex
	values []store.Value
}

// Keep records a secret for Scrub, and returns it unchanged.
func (s *Secrets) Keep(secret string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value := store.NewValue(secret); !slices.ContainsFunc(s.values, value.Equal) {
		s.values = append(s.values, value)
	}
	return secret
}

// Scrub returns the message, or a placeholder if it may repeat a recorded secret.
func (s *Secrets) Scrub(message string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		if value.Scrub(message) != message {
			return "(the message is withheld because it may repeat a secret)"
		}
	}
	return message
}
