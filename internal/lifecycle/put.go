package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Put is a write by someone who does not hold the secret. It leaves no mark, and every setting and tag
// that it does not name stays as it is.
type Put struct {
	store.Metadata

	Value store.Value
	// Initial are settings that only a new secret gets.
	Initial store.Attrs
	// Encrypted says that the value comes from an encrypted secret, and must not end up in the clear.
	Encrypted bool
}

// Effect is what a Put does to a secret.
type Effect string

// The effects of a Put.
const (
	Creates   Effect = "create"
	Replaces  Effect = "replace" // the value, with a new version
	Edits     Effect = "edit"    // the settings or tags alone
	Unchanged Effect = "unchanged"
)

func (p Put) spec(effect Effect) Spec {
	spec := Spec{IfExists: Adopt, OnDrift: Revert, Form: Sensitive, Value: p.Value, Attrs: p.Attrs, Tags: p.Tags}
	if effect == Creates {
		spec.IfExists, spec.Attrs = Fail, store.Overlay(p.Initial, p.Attrs)
	}
	return spec
}

// PlanPut says what the put would do, or why the store would refuse it.
func (m Manager) PlanPut(ctx context.Context, put Put) (Effect, []Notice, error) {
	if err := m.Rules.CheckName(m.Address.Name); err != nil {
		return "", nil, err
	}
	m.NoMarks = true
	// Settings have a lower quota than values, and most puts of an import change nothing.
	current, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithValue})
	if err == nil && len(put.Attrs)+len(put.Tags) == 0 && put.Value.Equal(current.Value) {
		return Unchanged, nil, nil
	}
	if value := current.Value; err == nil || errors.Is(err, store.ErrDenied) {
		current, err = m.read(ctx, Record{Marked: true}, noValue, put.spec(Replaces))
		current.Value = value
	}

	effect, c := Replaces, m.change(State{}, put.spec(Replaces), current, true)
	switch {
	case errors.Is(err, store.ErrNotFound):
		effect, c = Creates, m.creation(put.spec(Creates), Record{})
	case err != nil:
		return "", nil, err
	case c.replacesValue():
	case len(m.Rules.Changes(current.Attrs, c.wanted)) > 0 || !maps.Equal(c.tags, current.Tags):
		effect = Edits
	default:
		return Unchanged, nil, nil
	}
	if encryption := m.Rules.Encryption; effect == Replaces && put.Encrypted && !m.Rules.Encrypted(c.metadata().Attrs) && put.Attrs[encryption.Attr] == "" {
		return "", nil, store.Problemf(encryption.Attr, "%s is not encrypted, and the value comes from a secret that is: set %s = %q, or %q to store it in the clear",
			m.Address, encryption.Attr, encryption.On, encryption.Off)
	}
	return effect, m.putNotices(c), c.check()
}

func (m Manager) putNotices(c change) []Notice {
	after := store.Secret{Metadata: c.metadata(), Value: c.spec.Value}
	notices := m.readNotices(after)
	if after.Attrs.Disabled() {
		notices = append(notices, m.notice("is disabled", "Its new value cannot be read until it is enabled."))
	}
	if holders := MarksIn(c.current.Tags); len(holders) > 0 {
		notices = append(notices, m.notice("is managed by Terraform or OpenTofu", `Unless the resource has on_drift = "keep", its next apply may undo this.`))
	}
	return notices
}

// Put does what PlanPut announced. A put that was to create a secret never replaces one.
func (m Manager) Put(ctx context.Context, put Put, effect Effect) (store.Secret, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return store.Secret{}, err
	}
	defer unlock()
	m.NoMarks = true
	var result Result
	err = store.Retry(ctx, func() (err error) {
		result, err = m.create(ctx, put.spec(effect), m.newRecord(Place{}))
		return err
	})
	if errors.Is(err, store.ErrExists) {
		// The create may have taken effect, and its reply been lost.
		if found, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithValue}); err == nil && put.Value.Equal(found.Value) {
			return found, nil
		}
		return store.Secret{}, fmt.Errorf("someone else has just created %s, which was left untouched\nRun it again", m.Address)
	}
	return result.Secret, err
}

// Copy returns the put that copies a secret here. A new secret gets those of its settings that mean the
// same in this store, and none of its tags.
func (m Manager) Copy(from Manager, secret store.Secret) (Put, []Notice) {
	put := Put{Value: secret.Value, Initial: store.Attrs{}, Encrypted: from.Rules.Encrypted(secret.Attrs)}
	var notices []Notice
	for _, attr := range slices.Sorted(maps.Keys(from.Rules.Fields)) {
		text, theirs := secret.Attrs[attr], from.Rules.Fields[attr]
		switch _, known := m.Rules.Fields[attr]; {
		case theirs.Satisfies(text, ""):
		case known && (!theirs.Local || from.Store == m.Store):
			put.Initial[attr] = text
		case !theirs.Permanent:
			notices = append(notices, m.notice("does not get the "+string(attr)+" of its source", "That setting cannot go to another store, region or profile."))
		}
	}
	return put, notices
}

// Rollback returns the put that makes an old version's value the current one. It first recovers a secret
// that is deleted.
func (m Manager) Rollback(ctx context.Context, version string) (Put, []Notice, error) {
	query := store.Query{Name: m.Address.Name, Version: version, Parts: store.WithValue}
	old, _, err := m.Get(ctx, query)
	var notices []Notice
	if recycler, recycles := m.Store.(store.Recycler); recycles && errors.Is(err, store.ErrNotFound) {
		if _, err = recycler.Recover(ctx, m.Address.Name); err == nil {
			notices = append(notices, m.notice("was recovered", "It had been deleted."))
			old, _, err = m.Get(ctx, query)
		}
	}
	return Put{Value: old.Value, Encrypted: m.Rules.Encrypted(old.Attrs)}, notices, err
}
