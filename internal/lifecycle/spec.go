// Package lifecycle decides what happens to a secret: when it is written, adopted, left or deleted.
// It knows neither Terraform nor any one store.
package lifecycle

import (
	"maps"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Spec is what a configuration asks of one secret. A set stores some, so its JSON is a format.
type Spec struct {
	IfExists  IfExists  `json:"if_exists"`
	OnDrift   OnDrift   `json:"on_drift"`
	OnDestroy OnDestroy `json:"on_destroy"`

	Form        Form          `json:"-"`
	Value       store.Value   `json:"-"` // absent while unknown
	Counter     int64         `json:"counter,omitzero"`
	Recipe      Recipe        `json:"-"`
	RotateAfter time.Duration `json:"-"`
	// FormUnknown is set while something that decides when the value is written is still unknown.
	FormUnknown bool `json:"-"`

	// Attrs holds only the settings that the configuration names. The rest stay as found.
	Attrs store.Attrs `json:"attrs,omitempty"`
	// ExpiresIn sets store.Expires, counted from when the value was written.
	ExpiresIn   time.Duration `json:"-"`
	Tags        store.Tags    `json:"tags,omitempty"`
	DefaultTags store.Tags    `json:"default_tags,omitempty"`
}

// IfExists says what a create does when the name is taken.
type IfExists string

// The choices for IfExists. The first is the default.
const (
	Fail  IfExists = "error"
	Adopt IfExists = "adopt"
)

// OnDrift says what happens to a value that someone else wrote.
type OnDrift string

// The choices for OnDrift. The first is the default.
const (
	Revert     OnDrift = "revert"
	KeepTheirs OnDrift = "keep"
)

// OnDestroy says what a destroy does to the secret.
type OnDestroy string

// The choices for OnDestroy. The first is the default.
const (
	Auto       OnDestroy = "auto"
	Delete     OnDestroy = "delete"
	KeepSecret OnDestroy = "keep"
	Purge      OnDestroy = "purge"
)

// Form is the way in which a configuration gives the value.
type Form string

// The value forms.
const (
	NoValue   Form = ""           // only metadata is managed
	Sensitive Form = "sensitive"  // in state
	Insecure  Form = "insecure"   // in state, and shown in plans
	WriteOnly Form = "write-only" // not in state; compared with the store
	Counted   Form = "counted"    // not in state; written when its counter changes
	Generated Form = "generated"  // not in the configuration either
)

// SameMetadata reports whether both name the same settings and tags.
func (s Spec) SameMetadata(other Spec) bool {
	return s.ExpiresIn == other.ExpiresIn && maps.Equal(s.Attrs, other.Attrs) && maps.Equal(s.Tags, other.Tags) && maps.Equal(s.AllTags(), other.AllTags())
}

// AllTags returns the default tags, overlaid with the secret's own.
func (s Spec) AllTags() store.Tags { return store.Overlay(s.DefaultTags, s.Tags) }

// keepsFoundValue reports whether a value that was there before this holder stays.
func (s Spec) keepsFoundValue() bool {
	return s.OnDrift == KeepTheirs || s.Form == NoValue || s.Form == Counted || s.Form == Generated
}

// leaves is keepsFoundValue for a secret at this version. One that has none has no value to keep.
func (s Spec) leaves(found store.Stamp) bool {
	return s.Form == NoValue || s.keepsFoundValue() && found.Version != ""
}

// followsStore reports whether state shows the store's value, so that drift appears in the plan.
func (s Spec) followsStore() bool {
	return s.OnDrift != KeepTheirs && (s.Form == Sensitive || s.Form == Insecure)
}
