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
	Recovers  Effect = "recover" // a deleted secret, and then replaces its value
	Replaces  Effect = "replace" // the value, with a new version
	Edits     Effect = "edit"    // the settings or tags alone
	Unchanged Effect = "unchanged"
)

func (p Put) spec(effect Effect) Spec {
	spec := Spec{IfExists: Adopt, OnDrift: Revert, Form: Sensitive, Value: p.Value, Attrs: p.Attrs, Tags: p.Tags}
	if effect == Creates || effect == Recovers {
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
		if _, found := m.Deleted(ctx); found {
			return Recovers, append(m.putNotices(c), m.notice("is deleted", "Writing it brings back its earlier versions too, but not its settings or tags. To start afresh, purge it first.")), c.check()
		}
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

// Copy returns the put that copies a version of another secret here. A new secret gets those of the other's
// settings that mean the same in this store, and none of its tags.
func (m Manager) Copy(ctx context.Context, from Manager, secret store.Secret) (Put, []Notice, error) {
	put := Put{Value: secret.Value, Initial: store.Attrs{}, Encrypted: from.Rules.Encrypted(secret.Attrs)}
	var notices []Notice
	var current store.Secret
	if from.Rules.CheckName(from.Address.Name) == nil { // a public one has a reserved name
		var err error
		current, err = from.Store.Read(ctx, store.Query{Name: from.Address.Name, Parts: store.WithAttrs})
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return put, nil, err
		}
	}
	if current.ID == secret.ID {
		secret.Attrs = store.Overlay(current.Attrs, secret.Attrs)
	} else {
		notices = append(notices, m.notice("does not get the settings of its source", "That is not in this account."))
	}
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
	return put, notices, nil
}

// Deleted returns the last version of a secret that is deleted and can be recovered, if this identity can tell.
func (m Manager) Deleted(ctx context.Context) (_ store.Secret, found bool) {
	recycler, recycles := m.Store.(store.Recycler)
	if !recycles {
		return store.Secret{}, false
	}
	deleted, err := recycler.Deleted(ctx, m.Address.Name)
	return deleted, err == nil
}

// Rollback returns the put that makes an old version's value the current one. It first recovers a secret
// that is deleted, so that it keeps its tags.
func (m Manager) Rollback(ctx context.Context, version string) (Put, []Notice, error) {
	query := store.Query{Name: m.Address.Name, Version: version, Parts: store.WithValue}
	old, _, err := m.Get(ctx, query)
	recycler, recycles := m.Store.(store.Recycler)
	deleted, found := m.Deleted(ctx)
	switch {
	case found && err == nil: // the store still serves the older versions
	case !recycles || !errors.Is(err, store.ErrNotFound):
		return Put{Value: old.Value, Encrypted: m.Rules.Encrypted(old.Attrs)}, nil, err
	// A delete that is still under way shows nowhere, and can be recovered all the same.
	case found && deleted.Version != version:
		return Put{}, nil, err
	}
	if _, err = recycler.Recover(ctx, m.Address.Name); err != nil {
		return Put{}, nil, err
	}
	old, _, err = m.Get(ctx, query)
	return Put{Value: old.Value}, []Notice{m.notice("was recovered", "It had been deleted.")}, err
}
