package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// expirySlack covers the gap between the clock of the holder that wrote a value and the store's, from
// which other holders count.
const expirySlack = time.Minute

// Import starts to manage the secret that is there. It reads no value and takes over no setting: the
// first apply does what the configuration names.
func (m Manager) Import(ctx context.Context) (Result, error) {
	place, err := m.Place(ctx)
	if err != nil {
		return Result{}, err
	}
	record := m.newRecord(place)
	secret, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name})
	record.baseline(secret)
	record.Imported = true
	return Result{State: State{Record: record}, Secret: secret}, err
}

// Refresh returns prior with what the store has in place of what it names.
func (m Manager) Refresh(ctx context.Context, prior State) (_ Result, err error) {
	defer store.Withhold(&err, prior.Value)
	if err := m.CheckPlace(ctx, prior.Place); err != nil {
		return Result{}, err
	}
	value := noValue
	switch {
	case prior.followsStore():
		value = valueRequired
	case prior.Form == WriteOnly && prior.OnDrift != KeepTheirs:
		value = valueIfAllowed // for the plan that follows
	}
	secret, err := m.confirm(ctx, prior, value)
	if err != nil {
		return Result{}, err
	}
	role, marked := MarksIn(secret.Tags)[prior.Holder]
	if prior.Unconfirmed && !marked {
		return Result{}, fmt.Errorf("%s is not this holder's: %w", m.Address, store.ErrNotFound)
	}

	state := prior
	if err := m.settle(ctx, &state.Record); err != nil {
		return Result{}, err
	}
	state.observe(secret, prior.Value)
	state.Unmarked, state.Unverified, state.Unconfirmed, state.Rebuilt = !marked, false, false, false
	if marked {
		state.Role = role
	} else if m.NoMarks {
		state.Marked = false
	}
	if prior.Form == Generated {
		state.Refreshed = m.now()
	}
	if prior.followsStore() {
		state.Value = m.shownValue(state, secret)
	}
	if prior.Rebuilt && prior.followsStore() && !state.Value.Equal(prior.Value) {
		state.Form, state.Value = NoValue, store.Value{} // the lost update may have written one that is to stay out of state
	}
	state.Attrs = m.shownAttrs(prior.Attrs, secret.Attrs)
	state.ExpiresIn = shownExpiresIn(state, secret)
	state.Tags = shownTags(prior.Tags, secret.Tags, false)
	state.DefaultTags = shownTags(prior.DefaultTags, secret.Tags, state.yields(secret.Tags))
	return Result{State: state, Secret: secret}, nil
}

// shownValue is absent, and so differs from any configured value, where the store's cannot be shown.
func (m Manager) shownValue(state State, secret store.Secret) store.Value {
	switch {
	case state.Form == Insecure && m.Rules.Encrypted(secret.Attrs), !secret.Value.Text():
		return store.Value{}
	case !secret.Value.Present() && !state.Foreign:
		return state.Value
	}
	return secret.Value
}

// shownAttrs keeps the configuration's spelling of each setting that still holds.
func (m Manager) shownAttrs(named, found store.Attrs) store.Attrs {
	shown := store.Overlay(named, nil)
	for attr := range m.Rules.Changes(found, named) {
		if shown[attr] = found[attr]; found[attr] == "" {
			delete(shown, attr)
		}
	}
	return shown
}

func shownExpiresIn(state State, secret store.Secret) time.Duration {
	expires, err := store.ParseTime(secret.Attrs[store.Expires])
	if state.ExpiresIn == 0 || err != nil {
		return 0
	}
	found := expires.Sub(state.Written).Round(time.Second)
	if (found - state.ExpiresIn).Abs() <= expirySlack {
		return state.ExpiresIn
	}
	return max(found, 0)
}

// shownTags returns the named tags as found. With anyValue, a tag that is set at all counts as right.
func shownTags(named, found store.Tags, anyValue bool) store.Tags {
	shown := store.Tags{}
	for key, value := range named {
		if have, set := found[key]; set && anyValue {
			shown[key] = value
		} else if set {
			shown[key] = have
		}
	}
	return shown
}
