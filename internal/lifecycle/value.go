package lifecycle

import "github.com/holdfast-tf/terraform-provider-holdfast/internal/store"

// writes decides whether applying spec is to put its value in the store. An equal value is still not
// written. It rests on the refreshed state alone, so every plan of one change decides alike.
func (prior State) writes(spec Spec) bool {
	switch {
	case spec.FormUnknown:
		return true
	case spec.Form == NoValue:
		return false
	case prior.Imported && prior.Version == "" && !prior.Unverified: // it is known to have no value to keep
		return true
	case prior.Imported && spec.keepsFoundValue():
		return false
	case prior.Incomplete: // as the create would have
		return !spec.keepsFoundValue() || prior.Role == Owner && spec.IfExists != Adopt
	case spec.Form == Generated:
		return prior.Form != Generated || prior.Recipe != spec.Recipe || prior.rotationDue(spec)
	case spec.Form == Counted:
		return prior.Form != Counted || prior.Counter != spec.Counter
	case spec.OnDrift != KeepTheirs:
		return !prior.followsStore() || prior.Form != spec.Form || !prior.Value.Equal(spec.Value)
	}

	// What remains is to tell whether the configured value changed, and to keep theirs if in doubt.
	switch {
	case prior.Form == NoValue:
		return !prior.Foreign || prior.OnDrift == KeepTheirs
	case prior.Form == WriteOnly && spec.Form == WriteOnly:
		return false
	case prior.Value.Present() && prior.OnDrift == KeepTheirs:
		return !prior.Value.Equal(spec.Value)
	}
	// State holds the store's value, or none, in place of the one that was configured.
	return !prior.Foreign && !prior.Value.Equal(spec.Value)
}

// wrote reports whether the store has this value from this holder. State alone does not show that: a
// refresh copies in other people's values, and ignore_changes then passes them off as configured.
func (prior State) wrote(value store.Value) bool { return !prior.Foreign && prior.Value.Equal(value) }

func (prior State) rotationDue(spec Spec) bool {
	return spec.RotateAfter > 0 && prior.Refreshed.Sub(prior.Written) >= spec.RotateAfter
}

// comparesWithStore reports whether only the store can tell if spec's value changed.
func (prior State) comparesWithStore(spec Spec) bool {
	return prior.Form == WriteOnly && spec.Form == WriteOnly && spec.OnDrift != KeepTheirs && !spec.FormUnknown
}

// AfterFailure returns the state to keep when an update to spec has failed. Its write may have landed, so
// if that value is to stay out of state or of plans, the next refresh must not copy in the store's.
func (prior State) AfterFailure(rules *store.Rules, spec Spec) State {
	hides := spec.Form != NoValue && spec.Form != Insecure && spec.Form != prior.Form
	// Only the old form tells the next attempt to encrypt, and a refresh shows no encrypted value as insecure.
	encrypts := prior.Form == Insecure && impliedAttrs(rules, prior.Spec, spec, store.Attrs{}) != nil
	if prior.followsStore() && hides && !encrypts {
		prior.Form, prior.Value = NoValue, store.Value{}
	}
	return prior
}

// ownValue returns the value that a secret is known to have while the store withholds it.
func (prior State) ownValue(spec Spec) store.Value {
	switch {
	case prior.Foreign:
		return store.Value{}
	case prior.comparesWithStore(spec):
		return spec.Value
	}
	return prior.Value
}
