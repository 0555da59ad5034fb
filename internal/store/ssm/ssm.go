// Package ssm is the driver for AWS Systems Manager Parameter Store.
package ssm

import (
	"context"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

// Store is Parameter Store in one region.
type Store struct {
	ssm      *awsssm.Client
	identity *amazon.Identity

	batches batches
	pacers  sync.Map // of *store.Pacer, by quota
}

// New opens Parameter Store in the region of config, whose credentials belong to identity.
func New(config aws.Config, identity *amazon.Identity) *Store {
	config.Retryer = amazon.Retryer
	s := &Store{ssm: awsssm.NewFromConfig(config), identity: identity}
	s.setUpBatches()
	return s
}

// Account implements store.Store.
func (s *Store) Account(ctx context.Context) (string, error) { return s.identity.Account(ctx) }

// request describes a call for its errors.
type request struct {
	action string // as IAM names it
	name   string
	value  store.Value
	tagged bool // a policy may refuse the call for its tags, without saying so
	by     *amazon.Identity
	pacer  *store.Pacer
}

func (s *Store) request(action, name string) request {
	quota := action
	if strings.HasPrefix(action, "ssm:GetParameter") {
		quota = "reads"
	}
	pacer, _ := s.pacers.LoadOrStore(quota, &store.Pacer{})
	return request{action: action, name: name, by: s.identity, pacer: pacer.(*store.Pacer)}
}

// send makes one call, and retries it while its failure is temporary.
func send[In, Out, Options any](ctx context.Context, r request, call func(context.Context, In, ...Options) (Out, error), input In) (Out, error) {
	var output Out
	err := store.Retry(ctx, func() error {
		return r.pacer.Do(ctx, func() (err error) {
			if output, err = call(ctx, input); err != nil {
				return r.classify(err)
			}
			return nil
		})
	})
	return output, err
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

func (r request) classify(err error) error {
	return amazon.Call{Action: r.action, Name: r.name, Value: r.value, By: r.by, Codes: codes, Denial: r.denial}.Classify(err)
}

// denial names the permission that a refused call lacked, which may be one that it needs on the way.
func (r request) denial(message string) (action string, kind error) {
	action = r.action
	for _, indirect := range []string{"ssm:AddTagsToResource", "kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"} {
		if strings.Contains(message, indirect) {
			action = indirect
		}
	}
	kind = store.ErrDenied
	if strings.Contains(action, "Tags") || r.tagged && action == r.action {
		kind = store.ErrTagsDenied
	}
	return action, kind
}
