package lifecycle

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// named returns the settings that spec names, for a value written at that time.
func (s Spec) named(written time.Time) store.Attrs {
	attrs := store.Overlay(s.Attrs, nil)
	if s.ExpiresIn > 0 {
		attrs[store.Expires] = store.FormatTime(written.Add(s.ExpiresIn))
	}
	return attrs
}

// planned returns a secret's settings as the plan shows them: the named ones as in state, where they
// stay the same from the plan to the apply, and the others as found.
func (s State) planned(found store.Secret) store.Attrs {
	return store.Overlay(found.Attrs, s.named(s.Written))
}

// wantedAttrs returns what going from prior to spec asks of the settings: those that spec names, and
// those that it no longer names, cleared.
func wantedAttrs(rules *store.Rules, prior, spec Spec, written time.Time) store.Attrs {
	wanted := spec.named(written)
	for attr := range prior.named(written) {
		if _, named := wanted[attr]; !named && !rules.Settings[attr].Permanent {
			wanted[attr] = ""
		}
	}
	return wanted
}

// impliedAttrs returns the encryption that writing spec's value calls for where spec names none. A
// value that plans show is never encrypted, and a secret that is new, or replaces such a value, is.
// current is nil for a new secret.
func impliedAttrs(rules *store.Rules, prior, spec Spec, current store.Attrs) store.Attrs {
	encryption := rules.Encryption
	switch {
	case encryption == nil || spec.Attrs[encryption.Attr] != "" || spec.Form == NoValue:
		return nil
	case spec.Form == Insecure && (current == nil || rules.Encrypted(current)):
		return store.Attrs{encryption.Attr: encryption.Off}
	case spec.Form != Insecure && (current == nil || prior.Form == Insecure):
		return store.Attrs{encryption.Attr: encryption.On}
	}
	return nil
}

// yields reports whether this holder's default tags give way to those already set. A guest's do. So
// do those of all owners but one, where an import has made a second.
func (r *Record) yields(tags store.Tags) bool {
	for id, holding := range MarksIn(tags) {
		if holding.Role == Owner && id < r.Holder {
			return true
		}
	}
	return r.Role == Guest
}

// wantedTags returns all of a secret's tags after going from prior to spec, and which default tags
// a guest left as they were so that two stacks do not take turns at them.
func wantedTags(prior State, spec Spec, current store.Tags) (tags store.Tags, yielded []string) {
	tags = store.Overlay(current, nil)
	before, after := prior.AllTags(), spec.AllTags()
	// A guest's default tag is its own only while it has the value that the guest gave it.
	theirs := func(key string) bool {
		have, set := current[key]
		gave, named := before[key]
		return set && prior.yields(current) && (!named || gave != have || slices.Contains(prior.Yielded, key))
	}
	for key := range before {
		_, explicit := prior.Tags[key]
		// Another provider's state has other people's tags among its own, so a move removes none.
		if _, stays := after[key]; !stays && prior.Phase != Imported && (explicit || !theirs(key)) {
			delete(tags, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if _, explicit := spec.Tags[key]; !explicit && theirs(key) {
			yielded = append(yielded, key)
		} else {
			tags[key] = after[key]
		}
	}
	return tags, yielded
}
