package lifecycle

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// change is the difference between what the store has and what a spec asks for. A plan checks it, and an apply makes it.
type change struct {
	decision

	address store.Address
	rules   *store.Rules
	prior   State
	spec    Spec
	current store.Secret // without Attrs for a new secret

	written time.Time   // when the value that the secret ends up with was written
	implied store.Attrs // the part of wanted that comes from the value's form
	wanted  store.Attrs
	tags    store.Tags
	yielded []string
}

func (m Manager) creation(spec Spec, record Record) change {
	return m.change(State{Record: record}, spec, store.Secret{Name: m.Address.Name}, decision{true, empty})
}

func (m Manager) change(prior State, spec Spec, current store.Secret, decided decision) change {
	c := change{decision: decided, address: m.Address, rules: m.Rules, prior: prior, spec: spec, current: current, written: prior.Written}
	if c.replacesValue() {
		c.written = m.Time().Truncate(time.Second)
	}
	// A change of form may always encrypt the value, but may decrypt it only if this holder wrote it.
	if c.write || prior.Form != spec.Form && (prior.Form == Insecure || prior.wrote(spec.Value)) {
		c.implied = impliedAttrs(c.rules, prior.Spec, spec, current.Attrs)
	}
	c.wanted = store.Overlay(wantedAttrs(c.rules, prior.Spec, spec, c.written), c.implied)
	c.tags, c.yielded = wantedTags(prior, spec, current.Tags)
	if m.NoMarks {
		delete(c.tags, store.MarkPrefix+prior.Holder)
	} else {
		c.tags[store.MarkPrefix+prior.Holder] = string(prior.Role)
	}
	return c
}

func (c change) replacesValue() bool { return c.write && !c.spec.Value.Equal(c.current.Value) }

func (c change) editsMetadata() bool {
	return len(c.rules.Changes(c.current.Attrs, c.wanted)) > 0 || !maps.Equal(c.current.Tags, c.tags)
}

func (c change) metadata() store.Metadata {
	return store.Metadata{Attrs: store.Overlay(c.current.Attrs, c.wanted), Tags: c.tags}
}

func (c change) draft() store.Draft {
	draft := store.Draft{Address: c.address, Current: c.current.Attrs, Wanted: c.wanted, Tags: c.tags}
	switch {
	case !c.write && c.rules.Withholds(c.current.Attrs):
		draft.Value = c.prior.knownValue(c.spec)
	case c.replacesValue():
		draft.Value = c.spec.Value
	}
	return draft
}

func (c change) log(ctx context.Context, stage string) {
	slog.DebugContext(ctx, stage, "secret", c.address.String(), "write", c.replacesValue(), "reason", c.reason())
}

func (c change) reason() string {
	if c.write && !c.replacesValue() {
		return "the store already has the configured value"
	}
	return string(c.event)
}

// value returns what the change writes.
func (c change) value() (store.Value, error) {
	if c.spec.Form == Generated {
		return c.spec.Recipe.generate(c.rules, c.draft())
	}
	if !c.spec.Value.Present() {
		return store.Value{}, fmt.Errorf("%s does not exist, and the configuration gives no value to create it with\nGive it one, or create the secret first", c.address)
	}
	return c.spec.Value, nil
}

// check refuses what the store would refuse, and what would expose a value.
func (c change) check() error {
	if c.current.Managed {
		return fmt.Errorf("%s is maintained by the store for something else, such as a certificate or a database\nManage that instead, or choose another name", c.address)
	}
	if encryption := c.rules.Encryption; encryption != nil {
		switch wanted, named := c.wanted[encryption.Attr]; {
		case !named || wanted == store.Unknown:
		case wanted == encryption.On && c.spec.Form == Insecure:
			return store.SettingProblemf("insecure_value", "insecure_value is shown in plans, so it cannot go with %s = %q: use value or value_wo", encryption.Attr, wanted)
		case wanted != encryption.On && c.rules.Encrypted(c.current.Attrs) && !c.write && !c.prior.wrote(c.spec.Value):
			return store.SettingProblemf(encryption.Attr, "%s = %q would store an encrypted value in the clear, and that value does not come from this configuration: "+
				"set %[1]s = %[3]q, or write a new value in the same change", encryption.Attr, wanted, encryption.On)
		}
	}
	err := c.rules.Check(c.draft())
	if err == nil && c.write && c.spec.Form == Generated && !c.spec.FormUnknown {
		_, err = c.value()
	}
	return err
}

// Preview is what writing a spec would do to a secret.
type Preview struct {
	store.Metadata

	ReplacesValue, EditsMetadata bool
}

// Preview checks a write by a caller that is not a holder. current has no Attrs if the secret is new.
func (m Manager) Preview(spec Spec, current store.Secret) (Preview, error) {
	c := m.change(State{}, spec, current, decide(takenOver, spec))
	return Preview{c.metadata(), c.replacesValue(), c.editsMetadata()}, c.check()
}
