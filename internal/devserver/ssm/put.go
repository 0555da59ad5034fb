package ssm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
)

const defaultKey = "alias/aws/ssm"

var keyIDPattern = regexp.MustCompile(`^[a-zA-Z0-9:/_-]+$`)

type putInput struct {
	Name           string
	Value          string
	Type           parameterType
	Tier           tier
	DataType       dataType
	KeyID          *string `json:"KeyId"`
	Description    *string
	AllowedPattern *string
	Policies       *string
	Overwrite      bool
	Tags           []tag
}

type putOutput struct {
	Version int64
	Tier    tier
}

func (r *region) putParameter(in putInput) (*putOutput, error) {
	at, err := r.parseNewName(in.Name)
	if err = cmp.Or(err, in.check()); err != nil {
		return nil, err
	}
	p, err := r.claim(at, in.Overwrite)
	if err != nil {
		return nil, err
	}
	next, err := in.versionAfter(p.Latest, r.Now)
	if err != nil {
		return nil, err
	}
	if next.Tier, err = r.chooseTier(in.Tier, p, next); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkValue(next), checkOldestUnlabelled(p, next), p.addTags(in.Tags)); err != nil {
		return nil, err
	}
	r.store(p, next)
	return &putOutput{next.Number, next.Tier}, nil
}

// check runs the checks that do not depend on what is stored.
func (in putInput) check() error {
	switch {
	case !slices.Contains([]parameterType{"", typeString, typeStringList, typeSecureString}, in.Type):
		return invalid("Value at 'type' must be one of String, StringList and SecureString.")
	case !slices.Contains([]tier{"", tierStandard, tierAdvanced, tierIntelligent}, in.Tier):
		return invalid("Value at 'tier' must be one of Standard, Advanced and Intelligent-Tiering.")
	case in.KeyID != nil && (len(*in.KeyID) > 256 || !keyIDPattern.MatchString(*in.KeyID)):
		return invalid("Value at 'keyId' must match %s, with at most 256 characters.", keyIDPattern)
	case in.Overwrite && len(in.Tags) > 0:
		return invalid("Invalid request: tags and overwrite can't be used together. To update the tags of an existing parameter, use AddTagsToResource.")
	case strings.TrimSpace(in.Value) == "":
		return invalid("Value at 'value' must not be empty or only white space.")
	}
	return cmp.Or(
		checkLength("description", or(in.Description, ""), 0, 1024),
		checkLength("allowedPattern", or(in.AllowedPattern, ""), 0, 1024),
	)
}

// claim returns the record that a put goes into, which is blank if the name is free.
func (r *region) claim(at path, overwrite bool) (*parameter, error) {
	if p := r.parameters.Get(string(at)); p != nil {
		switch exists := p.advance(r.Now); {
		case exists && !overwrite:
			return nil, awsapi.Errorf("ParameterAlreadyExists", "The parameter already exists. To overwrite this value, set the overwrite option in the request to true.")
		case p.Pending != nil:
			return nil, awsapi.Errorf("TooManyUpdates", "The previous update of this parameter is still being validated.")
		case exists:
			return p, nil
		}
		r.erase(p) // it expired, or its only version failed validation
	}
	return &parameter{Path: at, Tags: map[string]string{}, Labels: map[string]int64{}}, nil
}

// versionAfter merges the request into the latest version, which is nil for a new parameter.
func (in putInput) versionAfter(latest *version, now time.Time) (*version, error) {
	old := or(latest, version{DataType: cmp.Or(in.DataType, dataText)})
	next := &version{
		Number:         old.Number + 1,
		Modified:       now.UTC().Truncate(time.Millisecond),
		Value:          in.Value,
		Type:           cmp.Or(in.Type, old.Type),
		DataType:       cmp.Or(in.DataType, old.DataType),
		Description:    strings.TrimSpace(or(in.Description, old.Description)),
		AllowedPattern: or(in.AllowedPattern, old.AllowedPattern),
		Policies:       old.Policies,
	}
	switch {
	case next.Type == "":
		return nil, invalid("A parameter type is required when you create a parameter.")
	case next.DataType != old.DataType && (dataTypes[next.DataType].fixed || dataTypes[old.DataType].fixed):
		return nil, invalid("The data type can't be changed from %s to %s.", old.DataType, next.DataType)
	case next.Type == typeSecureString:
		next.KeyID = or(in.KeyID, defaultKey) // an omitted key is not inherited
	case in.KeyID != nil:
		return nil, invalid("KeyId is required for SecureString type parameter only.")
	}
	var err error
	if in.Policies != nil {
		next.Policies, err = parsePolicies(*in.Policies)
	}
	return next, err
}

func (r *region) chooseTier(asked tier, p *parameter, next *version) (tier, error) {
	wasAdvanced := p.Latest != nil && p.Latest.Tier == tierAdvanced
	need := whyAdvanced(next)
	chosen := tierStandard
	switch {
	case asked == tierStandard && wasAdvanced:
		return "", invalid("This parameter uses the advanced-parameter tier. You can't downgrade it to the standard-parameter tier: delete it and create it again.")
	case asked == tierAdvanced, wasAdvanced, asked == tierIntelligent && (need != "" || !r.hasRoom(p, tierStandard)):
		chosen = tierAdvanced
	case need != "":
		return "", invalid("Standard tier parameters do not support %s. Use the advanced-parameter tier.", need)
	}
	if !r.hasRoom(p, chosen) {
		return "", awsapi.Errorf("ParameterLimitExceeded", "You have reached the maximum of %d %s parameters for this account and region.", tierQuotas[chosen], chosen)
	}
	return chosen, nil
}

// whyAdvanced names what v has that the Standard tier lacks, if anything.
func whyAdvanced(v *version) string {
	switch {
	case v.size() > maxStandardSize:
		return "a value of more than 4096 characters"
	case len(v.Policies) > 0:
		return "parameter policies"
	case dataTypes[v.DataType].advanced:
		return "the data type " + string(v.DataType)
	}
	return ""
}

func checkOldestUnlabelled(p *parameter, next *version) error {
	if oldest := next.Number - keptVersions; len(p.labelsOf(oldest)) > 0 {
		return awsapi.Errorf("ParameterMaxVersionLimitExceeded", "Version %d of %s, the oldest of %d, can't be deleted because it has a label. Move the label, and try again.", oldest, p.Path.name(), keptVersions)
	}
	return nil
}

// store adds a version to p. An aws:ec2:image shows only once it is validated, and a bad one never.
func (r *region) store(p *parameter, next *version) {
	if next.DataType != dataImage {
		p.Latest = next
	} else {
		p.Pending = &pendingImage{Until: r.Now.Add(r.settle)}
		if !imagePattern.MatchString(next.Value) {
			r.save(p)
			return
		}
		p.Pending.Version = next
	}
	r.countAs(p, next.Tier)
	r.versions.Put(p.Path.versionKey(next.Number), next)
	r.versions.Delete(p.Path.versionKey(next.Number - keptVersions))
	r.save(p)
}
