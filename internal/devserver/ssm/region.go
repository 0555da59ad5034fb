package ssm

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
)

const keptVersions = 100

type parameterType string

const (
	typeString       parameterType = "String"
	typeStringList   parameterType = "StringList"
	typeSecureString parameterType = "SecureString"
)

type tier string

const (
	tierStandard    tier = "Standard"
	tierAdvanced    tier = "Advanced"
	tierIntelligent tier = "Intelligent-Tiering" // in requests only
)

// parameter is the stored record of a name. Its versions are also stored one by one, so that a
// put costs the same however long the history is.
type parameter struct {
	Path    path
	Latest  *version      // nil until a first aws:ec2:image is validated
	Pending *pendingImage `json:",omitempty"`
	Tags    map[string]string
	Labels  map[string]int64
	Counted tier // whose quota it takes up
}

// version is what one put stored.
type version struct {
	Number         int64
	Modified       time.Time
	Value          string
	Type           parameterType
	Tier           tier
	DataType       dataType
	KeyID          string   `json:",omitempty"`
	Description    string   `json:",omitempty"`
	AllowedPattern string   `json:",omitempty"`
	Policies       []policy `json:",omitempty"`
}

// pendingImage is an acknowledged aws:ec2:image that is still being validated.
type pendingImage struct {
	Until   time.Time
	Version *version // nil if it is going to fail
}

// advance applies the validation or expiry that has fallen due since the record was stored, and reports whether the
// parameter can be read now.
func (p *parameter) advance(now time.Time) bool {
	if p.Pending != nil && !now.Before(p.Pending.Until) {
		if p.Pending.Version != nil {
			p.Latest = p.Pending.Version
		}
		p.Pending = nil
	}
	if p.Latest != nil && expired(p.Latest.Policies, now) {
		p.Latest = nil
	}
	return p.Latest != nil
}

func (p *parameter) labelsOf(number int64) []string {
	labels := []string{}
	for label, labelled := range p.Labels {
		if labelled == number {
			labels = append(labels, label)
		}
	}
	slices.Sort(labels)
	return labels
}

// region is one region's parameters, for the length of one call.
type region struct {
	awsapi.Call
	settle     time.Duration
	parameters database.Table[parameter]
	versions   database.Table[version]
	counts     database.Table[int] // of parameters, by tier
}

func openRegion(tx *database.Tx, name string, call awsapi.Call) *region {
	return &region{
		Call:       call,
		parameters: database.NewTable[parameter](tx, "ssm", name, "parameters"),
		versions:   database.NewTable[version](tx, "ssm", name, "versions"),
		counts:     database.NewTable[int](tx, "ssm", name, "counts"),
	}
}

// find returns the parameter, or nil when there is none to read.
func (r *region) find(at path) *parameter {
	if p := r.parameters.Get(string(at)); p != nil && p.advance(r.Now) {
		return p
	}
	return nil
}

func (r *region) save(p *parameter) { r.parameters.Put(string(p.Path), p) }

// erase removes every trace of a parameter.
func (r *region) erase(p *parameter) {
	r.countAs(p, "")
	r.versions.DeleteAll(p.Path.versionPrefix())
	r.parameters.Delete(string(p.Path))
}

// version returns a version of p, or nil when it has none by that number.
func (r *region) version(p *parameter, number int64) *version {
	if number > p.Latest.Number {
		return nil
	}
	return r.versions.Get(p.Path.versionKey(number))
}

func (p path) versionPrefix() string { return string(p) + ":" }

func (p path) versionKey(number int64) string {
	return fmt.Sprintf("%s%019d", p.versionPrefix(), number)
}

var tierQuotas = map[tier]int{tierStandard: 10_000, tierAdvanced: 100_000}

func (r *region) hasRoom(p *parameter, in tier) bool {
	return p.Counted == in || or(r.counts.Get(string(in)), 0) < tierQuotas[in]
}

// countAs moves p into a tier's quota, or out of all of them.
func (r *region) countAs(p *parameter, to tier) {
	if p.Counted == to {
		return
	}
	for t, change := range map[tier]int{p.Counted: -1, to: +1} {
		if t != "" {
			r.counts.Put(string(t), new(or(r.counts.Get(string(t)), 0)+change))
		}
	}
	p.Counted = to
}
