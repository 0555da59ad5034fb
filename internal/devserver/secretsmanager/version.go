package secretsmanager

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
)

const (
	maxValueBytes = 65536
	keptVersions  = 100
	keptFor       = 24 * time.Hour
	// maxVersions is a guess. AWS says only that a write every 10 minutes, or 144 a day, stays within it.
	maxVersions = 150
)

// version is what a secret's record knows of one of its values.
type version struct {
	ID      string
	Created time.Time
	KeyID   string `json:",omitempty"`
}

// value is text or bytes, as it is sent, stored and returned.
type value struct {
	SecretString *string `json:",omitempty"`
	SecretBinary []byte  `json:",omitempty"`
}

func valueKey(name, versionID string) string { return name + " " + versionID }

func (v value) given() bool { return v.SecretString != nil || v.SecretBinary != nil }

func (v value) equal(other value) bool {
	if v.SecretString != nil && other.SecretString != nil {
		return *v.SecretString == *other.SecretString
	}
	return bytes.Equal(v.SecretBinary, other.SecretBinary)
}

// versionInput is the part of a request that makes a version, if it has a value.
type versionInput struct {
	value
	ClientRequestToken *string // becomes the version's ID
}

func (in versionInput) check() error {
	badToken := checkGiven("clientRequestToken", in.ClientRequestToken, 32, 64)
	switch {
	case !in.given():
		return badToken
	case in.ClientRequestToken == nil:
		return awsapi.Errorf(codeInvalidRequest, "You must provide a ClientRequestToken value. We recommend a UUID-type value.")
	case in.SecretString == nil:
		return cmp.Or(badToken, checkSize("secretBinary", len(in.SecretBinary), 1, maxValueBytes))
	case in.SecretBinary == nil:
		return cmp.Or(badToken, checkSize("secretString", len(*in.SecretString), 1, maxValueBytes))
	}
	return awsapi.Errorf(codeInvalidParameter, "You can't specify both a binary secret value and a string secret value in the same secret.")
}

// versionID is that of the version that the request makes, or empty.
func (in versionInput) versionID() string {
	if !in.given() {
		return ""
	}
	return *in.ClientRequestToken
}

func (s *secret) version(id string) *version {
	if i := slices.IndexFunc(s.Versions, func(v version) bool { return v.ID == id }); i >= 0 {
		return &s.Versions[i]
	}
	return nil
}

// repeats reports whether the request has already made its version.
func (r *region) repeats(s *secret, in versionInput) bool {
	if !in.given() {
		return false
	}
	stored := r.values.Get(valueKey(s.Name, in.versionID()))
	return stored != nil && stored.equal(in.value)
}

// addVersion stores the request's value, if it has one, under the stages.
func (r *region) addVersion(s *secret, in versionInput, stages ...stage) error {
	if !in.given() {
		return nil
	}
	added := version{ID: in.versionID(), Created: r.Now.Truncate(time.Millisecond), KeyID: s.KeyID}
	if s.version(added.ID) != nil {
		return errVersionFixed
	}
	// Clients order versions by date, and on AWS no two writes fall in one millisecond.
	if n := len(s.Versions); n > 0 && !added.Created.After(s.Versions[n-1].Created) {
		added.Created = s.Versions[n-1].Created.Add(time.Millisecond)
	}
	if len(s.Versions) == 0 {
		stages = append(stages, stageCurrent)
	}
	s.Versions = append(s.Versions, added)
	r.values.Put(valueKey(s.Name, added.ID), &in.value)
	if err := s.attach(added.ID, stages...); err != nil {
		return err
	}
	if r.collect(s); len(s.Versions) > maxVersions {
		return awsapi.Errorf(codeLimitExceeded, "The secret has reached its quota of versions. Those without a staging label are removed when they are 24 hours old.")
	}
	return nil
}

// collect removes the oldest deprecated versions of a secret that has too many.
func (r *region) collect(s *secret) {
	excess := len(s.Versions) - keptVersions
	s.Versions = slices.DeleteFunc(s.Versions, func(v version) bool {
		if excess <= 0 || r.Now.Sub(v.Created) < keptFor || len(s.stagesOf(v.ID)) > 0 {
			return false
		}
		excess--
		r.values.Delete(valueKey(s.Name, v.ID))
		return true
	})
}
