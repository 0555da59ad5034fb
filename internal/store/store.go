// Package store says what a secret store is. Drivers below it translate these calls to one service
// and classify its errors; what to do with a secret is decided above, in lifecycle.
package store

import (
	"context"
	"maps"
	"time"
)

// Store is one region of an account, one key vault, or one mount. Each driver also declares its Rules.
//
// Every method must retry what the service calls temporary until ctx ends, and must return errors
// that hold no value. What a method writes must be visible to Read once it returns, except a change of
// tags, which may lag.
type Store interface {
	// Account identifies whose store this is, or is empty where the address alone says so.
	Account(ctx context.Context) (string, error)

	// Read returns one version of a secret. It must return ErrNotFound only when the service says so.
	// A secret that has no version yet has an empty Stamp.
	// It may return more than was asked for.
	Read(ctx context.Context, query Query) (Secret, error)

	// List returns the secrets whose names begin with prefix, in any order. It may leave out their values
	// and tags, even when asked for them.
	List(ctx context.Context, prefix string, parts Parts) ([]Secret, error)

	// Versions lists every version that the store keeps, newest first, without values.
	Versions(ctx context.Context, name string) ([]Secret, error)

	// Create makes a secret. It must leave a taken name untouched, and return ErrExists, or
	// ErrDeleted for a name that a recoverable secret holds.
	Create(ctx context.Context, name string, value Value, metadata Metadata) (Secret, error)

	// Write adds a version with this value, and with exactly this metadata.
	Write(ctx context.Context, current Secret, value Value, metadata Metadata) (Secret, error)

	// Edit gives the secret exactly this metadata, and must not change its value. It may add a
	// version only where Rules.Versions says so, and then needs current.Value.
	Edit(ctx context.Context, current Secret, metadata Metadata) (Secret, error)

	// Delete removes a secret, recoverably where the store is a Recycler. A missing one is no error.
	Delete(ctx context.Context, current Secret) error
}

// Recycler is a store that keeps deleted secrets for a while.
type Recycler interface {
	// Deleted returns the last version of a deleted secret, without its value, or ErrNotFound.
	Deleted(ctx context.Context, name string) (Secret, error)

	// Recover brings a deleted secret back, or returns ErrNotFound.
	Recover(ctx context.Context, name string) (Secret, error)

	// Purge deletes a secret for good, one that is Deleted too. Where the store forbids that, it must delete the secret
	// recoverably and return ErrProtected.
	Purge(ctx context.Context, current Secret) error
}

// Labeler is a store that can name versions. Read follows a label.
type Labeler interface {
	// Label puts the label on a version, and takes it off any other.
	Label(ctx context.Context, name, label, version string) error

	// Unlabel takes the label off that version, and must leave it on any other.
	Unlabel(ctx context.Context, name, label, version string) error
}

// Query names a version, and the parts of it to read. Parts may cost a call and a permission each.
type Query struct {
	Name    string
	Version string // the current one when empty
	Label   string
	Parts   Parts

	// Known is the version that the caller last saw as current. It settles ties where a store can
	// tell the current version only by its age, and exposes a read that lags behind.
	Known Stamp
	// KnownValue is the Known version's, if the caller has it. A driver may return it in place of a read.
	KnownValue Value
	// Expected are some of the settings of the Known version, and some of the tags. A driver that can
	// confirm them more cheaply than it can read them all may return just those, as a Partial secret.
	Expected *Metadata
}

// Stamp identifies a version. A number alone does not: it starts again when a secret is deleted and
// made anew.
type Stamp struct {
	Version string    `json:"version"`
	Created time.Time `json:"created"`
}

// Is reports whether both are the same version.
func (s Stamp) Is(other Stamp) bool {
	return s.Version == other.Version && s.Created.Equal(other.Created)
}

// Parts is a set of the parts of a secret.
type Parts uint8

// The parts of a secret, besides its identity and version.
const (
	WithValue Parts = 1 << iota
	WithAttrs
	WithTags
	// WithStoredValue asks for the value without decrypting it, where a store can return ciphertext.
	WithStoredValue
	// Hurried lets a long List also use an index that has a low quota, and may lag behind the latest writes.
	Hurried
)

// Has reports whether any of part is in the set.
func (p Parts) Has(part Parts) bool { return p&part != 0 }

// Secret is one version of a secret.
type Secret struct {
	Metadata
	Stamp

	Name    string
	ID      string // the store's own identifier for all versions: an ARN, a URL
	Managed bool   // the service maintains it for something else, such as a certificate
	Partial bool   // its metadata is only what the query expected
	Value   Value  // absent unless asked for, and while the secret is disabled

	// Labels and Author are known, if at all, from Versions.
	Labels []string
	Author string
}

// Metadata is what can be said of a secret without revealing it.
type Metadata struct {
	Attrs Attrs
	Tags  Tags
}

// Tags are a secret's labels for people and policies.
type Tags map[string]string

// Diff returns the tags to set, and the keys to remove, to go from these tags to the wanted ones.
func (t Tags) Diff(wanted Tags) (added Tags, removed []string) {
	added = Tags{}
	for key, value := range wanted {
		if have, found := t[key]; !found || have != value {
			added[key] = value
		}
	}
	for key := range t {
		if _, found := wanted[key]; !found {
			removed = append(removed, key)
		}
	}
	return added, removed
}

// Attrs are a secret's settings. An empty one is unset.
type Attrs map[Attr]string

// Attr names a setting. The name is also its argument in the provider.
type Attr string

// The settings that mean the same in every store that has them. Drivers declare their own others.
const (
	Description Attr = "description"
	KeyID       Attr = "key_id"
	Enabled     Attr = "enabled"
	NotBefore   Attr = "not_before_date"
	Expires     Attr = "expiration_date"
)

// Disabled reports whether the store withholds the value of a secret with these settings.
func (a Attrs) Disabled() bool { return a[Enabled] == "false" }

// Overlay returns base with the entries of top added, changing neither.
func Overlay[M ~map[K]string, K comparable](base, top M) M {
	merged := make(M, len(base)+len(top))
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}
