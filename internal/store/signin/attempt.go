// Package signin has what the stores' ways of signing in share: settings that know where they came from, files as
// people save them, and failures that never repeat a credential.
package signin

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// refusalMemory is how long a refused sign-in answers for the calls that follow, so that a thousand
// resources do not each try a wrong secret, or start the Azure CLI.
const refusalMemory = 10 * time.Second

// Attempt is one way of signing in, with what its failures say.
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

// failure blames this way, unless it failed because one that it builds on did.
func (a *Attempt) Failure(err error) *store.SignInError {
	if earlier, found := errors.AsType[*store.SignInError](err); found {
		return earlier
	}
	cause, transient := a.Describe(err)
	return &store.SignInError{Cloud: a.Cloud, Way: a.Way, Cause: a.Secrets.Scrub(cause), Hint: a.Hint, Transient: transient}
}

// Secrets are those that a sign-in has sent, and that a service's message may therefore repeat.
type Secrets struct {
	mu     sync.Mutex
	values []store.Value
}

// Keep returns the secret that it is given.
func (s *Secrets) Keep(secret string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value := store.NewValue(secret); !slices.ContainsFunc(s.values, value.Equal) {
		s.values = append(s.values, value)
	}
	return secret
}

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
