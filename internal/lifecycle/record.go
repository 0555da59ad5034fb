package lifecycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// State is a Spec as it was last applied, with what a refresh found in place of what it names.
type State struct {
	Spec
	Record
}

// Record is what a holder remembers besides its configuration. It is stored, so its JSON is a
// format, and it must never hold a value or anything derived from one.
type Record struct {
	Address store.Address `json:"address,omitzero"`
	Place   Place         `json:"place,omitzero"`

	Holder string `json:"holder,omitempty"`
	Role   Role   `json:"role"`
	// Marked says that this holder has put its mark on the secret.
	Marked bool `json:"marked,omitzero"`
	// Unmarked says that the last refresh did not find the mark.
	Unmarked bool `json:"unmarked,omitzero"`
	// Imported lasts from an import or a move until the first apply, which takes the value that is there as its baseline.
	Imported bool `json:"imported,omitzero"`
	// Incomplete says that the create failed halfway.
	Incomplete bool `json:"incomplete,omitzero"`
	// Unconfirmed adds that it could not see whether it had marked the secret, which may be someone else's.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
	// Rebuilt lasts from the loss of the record until the next refresh or apply.
	Rebuilt bool `json:"rebuilt,omitzero"`

	// Stamp is the version last seen.
	store.Stamp
	// Unverified says that the settings in state may not be those of that version.
	Unverified bool `json:"unverified,omitzero"`
	// Written is when the value was written. A version that only changes metadata leaves it.
	Written time.Time `json:"written"`
	// Foreign says that someone else wrote the current value.
	Foreign bool `json:"foreign,omitzero"`
	// WriteOnly says that the value was last given in that form, which leaves no trace in state.
	WriteOnly bool `json:"write_only,omitzero"`
	// Refreshed is when a generated value's age was last taken. Plans use it, not the clock, so that
	// the plan made during the apply agrees with the one that was approved.
	Refreshed time.Time `json:"refreshed,omitzero"`
	// Yielded lists the default tags that this guest found already set, and does not manage.
	Yielded []string `json:"yielded,omitempty"`
}

// NewHolder returns a random id for a holder.
func NewHolder() string { return strings.ToLower(rand.Text()[:16]) }

func (m Manager) newRecord(place Place) Record {
	return Record{Address: m.Address, Place: place, Holder: cmp.Or(m.Holder, NewHolder()), Role: Owner}
}

// Moved returns the record of a secret that another provider has managed until now. It is an import
// that may know the version, though not yet its age.
func Moved(address store.Address, place Place, holder, version string) Record {
	return Record{Address: address, Place: place, Holder: holder, Role: Owner, Imported: true, Unmarked: true, Unverified: true, Stamp: store.Stamp{Version: version}}
}

// Rebuilt completes a state whose record was lost with an update, which may have taken effect. It needs the
// address, place, holder, role and version. Each guess is the one that keeps the value in the store.
func Rebuilt(state State) State {
	state.Rebuilt, state.Unverified = true, true
	state.Foreign = state.OnDrift == KeepTheirs || state.followsStore() // a refresh may have copied theirs into state
	state.WriteOnly = state.Form == WriteOnly || state.Form == NoValue && !state.Imported
	return state
}

// settle completes a moved record with the place in which it is first used: another provider's state may
// not say which server, or spell the address in full.
func (m Manager) settle(ctx context.Context, record *Record) (err error) {
	if record.Imported {
		record.Address = m.Address
		record.Place, err = m.Place(ctx)
	}
	return err
}

// at reports whether that is the version last seen. A rebuilt record may not know its age.
func (r *Record) at(version store.Stamp) bool {
	return r.Is(version) || r.Rebuilt && r.Created.IsZero() && r.Version == version.Version
}

// follow moves to a version that holds the same value as the last.
func (r *Record) follow(secret store.Secret) { r.Stamp = secret.Stamp }

// baseline takes the secret's value as it stands, whoever wrote it.
func (r *Record) baseline(secret store.Secret) {
	r.follow(secret)
	r.Written = secret.Created
}

// observe notes a version that this holder did not write. own is the value that it stands for,
// where that is known: a version with the same value is only someone's edit of the metadata.
func (r *Record) observe(secret store.Secret, own store.Value) {
	if (r.Imported || r.Rebuilt || r.Unconfirmed) && r.Created.IsZero() {
		r.Version, r.Created, r.Written = cmp.Or(r.Version, secret.Version), secret.Created, secret.Created
	}
	switch {
	case r.Is(secret.Stamp):
	case !r.Foreign && own.Equal(secret.Value):
		r.follow(secret)
	default:
		r.baseline(secret)
		r.Foreign = true
	}
}
