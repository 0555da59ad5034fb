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

// planned returns a secret's settings as the plan shows them. The configured ones come from state, so that they stay
// the same from the plan to the apply. The others come from found.
func (s State) planned(found store.Secret) store.Attrs {
	return store.Overlay(found.Attrs, s.named(s.Written))
}

// wantedAttrs returns the settings to apply when going from prior to spec: those that spec names, and an empty value
// for each that it no longer names.
func wantedAttrs(rules *store.Rules, prior, spec Spec, written time.Time) store.Attrs {
	wanted := spec.named(written)
	for attr := range prior.named(written) {
		if _, named := wanted[attr]; !named && !rules.Settings[attr].Permanent {
			wanted[attr] = ""
		}
	}
	return wanted
}

// impliedAttrs returns the encryption setting that spec's form implies, unless spec sets one. An insecure_value is
// never encrypted. Any other value is encrypted if the secret is new or had an insecure_value. current is nil for a new
// secret.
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

// yields reports whether this holder's default tags give way to tags that are already set. They do for a guest. If an
// import has added a second owner, they also do for every owner but the one with the lowest id.
func (r *Record) yields(tags store.Tags) bool {
	for id, holding := range MarksIn(tags) {
		if holding.Role == Owner && id < r.Holder {
			return true
		}
	}
	return r.Role == Guest
}

// wantedTags returns all of a secret's tags after going from prior to spec. It also returns the default tags that this
// holder left alone, so that two stacks do not keep overwriting each other's.
func wantedTags(prior State, spec Spec, current store.Tags) (tags store.Tags, yielded []string) {
	tags = store.Overlay(current, nil)
	before, after := prior.AllTags(), spec.AllTags()
	// A guest manages a default tag only while the tag has the value that the guest gave it.
	theirs := func(key string) bool {
		have, set := current[key]
		gave, named := before[key]
		return set && prior.yields(current) && (!named || gave != have || slices.Contains(prior.Yielded, key))
	}
	for key := range before {
		_, explicit := prior.Tags[key]
		// Another provider's state also lists tags that others set, so a move removes no tags.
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
