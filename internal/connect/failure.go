package connect

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// failureStands is how long a refused sign-in answers for the calls that follow, so that a thousand
// resources do not each try a wrong secret, or start the Azure CLI.
const failureStands = 10 * time.Second

// attempt is one way of signing in, with what its failures say.
type attempt struct {
	cloud, way, hint string
	// describe returns what went wrong in an SDK's error, and whether that may pass.
	describe func(error) (cause string, passing bool)
	secrets  *secrets

	mu     sync.Mutex
	failed error
	at     time.Time
}

// try signs in, unless that has just been refused.
func try[T any](ctx context.Context, a *attempt, signIn func() (T, error)) (result T, err error) {
	if err := a.recentFailure(); err != nil {
		return result, err
	}
	if result, err = signIn(); err == nil {
		return result, nil
	}
	failure := a.failure(err)
	if !failure.Passing && ctx.Err() == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.failed, a.at = failure, time.Now()
	}
	return result, failure
}

func (a *attempt) recentFailure() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.at) > failureStands {
		return nil
	}
	return a.failed
}

// failure blames this way, unless it failed because one that it builds on did.
func (a *attempt) failure(err error) *store.SignInError {
	if earlier, found := errors.AsType[*store.SignInError](err); found {
		return earlier
	}
	cause, passing := a.describe(err)
	return &store.SignInError{Cloud: a.cloud, Way: a.way, Cause: a.secrets.scrub(cause), Hint: a.hint, Passing: passing}
}

// secrets are those that a sign-in has sent, and that a service's message may therefore repeat.
type secrets struct {
	mu     sync.Mutex
	values []store.Value
}

// keep returns the secret that it is given.
func (s *secrets) keep(secret string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value := store.NewValue(secret); !slices.ContainsFunc(s.values, value.Equal) {
		s.values = append(s.values, value)
	}
	return secret
}

func (s *secrets) scrub(message string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		if value.Scrub(message) != message {
			return "(the message is withheld because it may repeat a secret)"
		}
	}
	return message
}
