// Package ssm is the driver for AWS Systems Manager Parameter Store.
package ssm

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

// Store is Parameter Store in one region.
type Store struct {
	ssm     *awsssm.Client
	service amazon.Service
	batches batches
}

// New opens Parameter Store in the region of config, whose credentials belong to identity.
func New(config aws.Config, identity *amazon.Identity) *Store {
	s := &Store{ssm: awsssm.NewFromConfig(amazon.Configured(config)), service: amazon.Service{Identity: identity, Codes: codes, Quota: quota}}
	s.setUpBatches()
	return s
}

// Account implements store.Store.
func (s *Store) Account(ctx context.Context) (string, error) { return s.service.Identity.Account(ctx) }

func quota(action string) string {
	if strings.HasPrefix(action, "ssm:GetParameter") {
		return "reads"
	}
	return action
}

var codes = map[string]amazon.Meaning{
	"ParameterNotFound":                  {Kind: store.ErrNotFound},
	"InvalidResourceId":                  {Kind: store.ErrNotFound},
	"ParameterVersionNotFound":           {Kind: store.ErrNotFound, Hint: "Check the version or label: AWS keeps the last 100 versions"},
	"ParameterAlreadyExists":             {Kind: store.ErrExists},
	"TooManyUpdates":                     {Temporary: true},
	"ParameterPatternMismatchException":  {Hint: "The value does not match the parameter's allowed_pattern: change one of them"},
	"InvalidAllowedPatternException":     {Hint: "allowed_pattern must be a regular expression in Java's syntax"},
	"InvalidKeyId":                       {Hint: "Check that the KMS key exists in this region, is enabled, and may be used by this identity"},
	"ParameterMaxVersionLimitExceeded":   {Hint: "The oldest of the parameter's 100 versions has a label: move the label to a newer version"},
	"ParameterVersionLabelLimitExceeded": {Hint: "A version may have 10 labels: remove one"},
	"ParameterLimitExceeded":             {Hint: "The account has no room for more parameters of this tier: delete some, or use the Advanced tier"},
	"TooManyTagsError":                   {Hint: "A parameter may have 50 tags, holder marks included: remove some"},
	"ValidationException":                {Hint: "AWS refused the request as it stands: check the name, the value and the settings"},
}
