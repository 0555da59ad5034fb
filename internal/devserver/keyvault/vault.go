package keyvault

import (
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
)

const retentionDays = 90

// phase is where a secret stands in soft delete.
type phase string

const (
	absent     phase = "absent"
	live       phase = "live"
	deleting   phase = "deleting"
	deleted    phase = "deleted"
	recovering phase = "recovering"
	purging    phase = "purging"
)

// outcomes maps each transitional phase to the phase that follows it.
var outcomes = map[phase]phase{deleting: deleted, recovering: live, purging: absent}

// secret is the stored record of a name. It repeats the newest version's metadata, so that a
// listing reads no values.
type secret struct {
	Name      string // as last written
	Newest    metadata
	Phase     phase
	SettlesAt time.Time `json:",omitzero"` // when a transitional phase ends
	DeletedAt time.Time `json:",omitzero"`
}

// metadata belongs to one version. Times are Unix seconds. What is nil was never sent.
type metadata struct {
	Version     string
	Created     int64
	Updated     int64
	Enabled     bool
	NotBefore   *int64            `json:",omitempty"`
	Expires     *int64            `json:",omitempty"`
	ContentType *string           `json:",omitempty"`
	Tags        map[string]string `json:",omitzero"`
}

type version struct {
	Metadata metadata
	Value    string
}

// advance applies the phase changes that have fallen due since the record was stored.
func (s *secret) advance(now time.Time) {
	if outcome, passing := outcomes[s.Phase]; passing && !now.Before(s.SettlesAt) {
		s.Phase = outcome
	}
	if s.Phase == deleted && !now.Before(s.purgeDate()) {
		s.Phase = absent
	}
}

func (s *secret) purgeDate() time.Time { return s.DeletedAt.Add(retentionDays * 24 * time.Hour) }

// vault is one vault's secrets, for the length of one request.
type vault struct {
	host      host
	now       time.Time
	settle    time.Duration
	protected bool // from purges
	secrets   database.Table[secret]
	versions  database.Table[version]
}

// find returns the name's record in its present phase, which may be absent.
func (v *vault) find(name string) *secret {
	s := v.secrets.Get(secretKey(name))
	if s == nil {
		return &secret{Name: name, Phase: absent}
	}
	s.advance(v.now)
	return s
}

func (v *vault) save(s *secret) { v.secrets.Put(secretKey(s.Name), s) }

// begin starts a transitional phase.
func (v *vault) begin(s *secret, p phase) {
	s.Phase, s.SettlesAt = p, v.now.Add(v.settle)
	v.save(s)
}

func secretKey(name string) string { return strings.ToLower(name) }

// versionKey with an empty id is the prefix of all the secret's versions.
func versionKey(name, id string) string { return secretKey(name) + "/" + id }
