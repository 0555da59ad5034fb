package ssm

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
)

const maxPolicies = 10

type policyType string

const (
	policyExpiration             policyType = "Expiration"
	policyExpirationNotification policyType = "ExpirationNotification"
	policyNoChangeNotification   policyType = "NoChangeNotification"
)

// policy is both AWS's text of a policy and how it is stored. Only Expiration has an effect here.
type policy struct {
	Type       policyType
	Version    string
	Attributes policyAttributes
}

type policyAttributes struct {
	Timestamp time.Time `json:",omitzero"`
	Before    count     `json:",omitempty"`
	After     count     `json:",omitempty"`
	Unit      string    `json:",omitempty"`
}

// count is a number that is read with or without quotes, and written with them.
type count string

func (c *count) UnmarshalJSON(data []byte) error {
	*c = count(strings.Trim(string(data), `"`))
	return nil
}

func (c count) positive() bool {
	n, err := strconv.Atoi(string(c))
	return err == nil && n > 0
}

func parsePolicies(text string) ([]policy, error) {
	if err := checkLength("policies", text, 1, 4096); err != nil {
		return nil, err
	}
	var policies []policy
	if err := json.Unmarshal([]byte(text), &policies); err != nil {
		return nil, invalid("Invalid policies input: it must be a JSON array of policies, with timestamps in ISO 8601.")
	}
	if slices.Equal(policies, []policy{{}}) {
		return nil, nil
	}
	if len(policies) > maxPolicies {
		return nil, awsapi.Errorf("PoliciesLimitExceededException", "A parameter can have at most %d policies.", maxPolicies)
	}
	for i, p := range policies {
		if err := p.check(); err != nil {
			return nil, err
		}
		if p.isExpiration() && slices.ContainsFunc(policies[:i], policy.isExpiration) {
			return nil, awsapi.Errorf("IncompatiblePolicyException", "A parameter can have only one Expiration policy.")
		}
		policies[i].Attributes.Timestamp = p.Attributes.Timestamp.UTC()
	}
	return policies, nil
}

func (p policy) check() error {
	a := p.Attributes
	hasUnit := a.Unit == "Days" || a.Unit == "Hours"
	hasTime := a.Timestamp.Unix() > 0 && a.Timestamp.UTC().Year() <= 9999
	// Attributes that belong to other policy types are stored too, so they must also be well formed.
	wellFormed := (a.Timestamp.IsZero() || hasTime) && (a.Before == "" || a.Before.positive()) && (a.After == "" || a.After.positive())
	var complete bool
	switch p.Type {
	case policyExpiration:
		complete = hasTime
	case policyExpirationNotification:
		complete = a.Before.positive() && hasUnit
	case policyNoChangeNotification:
		complete = a.After.positive() && hasUnit
	default:
		return awsapi.Errorf("InvalidPolicyTypeException", "The policy type %q is not supported.", p.Type)
	}
	if !complete || !wellFormed || p.Version != "1.0" {
		return awsapi.Errorf("InvalidPolicyAttributeException", `The %s policy needs Version "1.0", and a Timestamp or a positive number of Days or Hours.`, p.Type)
	}
	return nil
}

func (p policy) isExpiration() bool { return p.Type == policyExpiration }

func expired(policies []policy, now time.Time) bool {
	return slices.ContainsFunc(policies, func(p policy) bool {
		return p.isExpiration() && !now.Before(p.Attributes.Timestamp)
	})
}

type policyOutput struct {
	PolicyText   string
	PolicyType   policyType
	PolicyStatus string
}

func describePolicies(policies []policy) []policyOutput {
	out := []policyOutput{}
	for _, p := range policies {
		text, _ := json.Marshal(p) // it has been stored as JSON
		out = append(out, policyOutput{string(text), p.Type, "Pending"})
	}
	return out
}
