package amazon

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Service is how a driver calls one of AWS's services in one region.
type Service struct {
	Identity *Identity
	// Codes are the service's own.
	Codes map[string]Meaning
	// Quota names the quota that an action counts against.
	Quota func(action string) string

	pacers sync.Map // of *store.Pacer, by quota
}

// Call describes a call for its errors.
type Call struct {
	Action string // as IAM names it
	Name   string
	Value  store.Value
	Tagged bool // a policy may refuse the call for its tags, without saying so

	service *Service
}

// Call begins a call about the named secret.
func (s *Service) Call(action, name string) Call { return Call{Action: action, Name: name, service: s} }

// Send makes a call at the pace of its quota, and retries it while its failure is temporary.
func Send[In, Out, Options any](ctx context.Context, c Call, call func(context.Context, In, ...Options) (Out, error), input In) (Out, error) {
	pacer, _ := c.service.pacers.LoadOrStore(c.service.Quota(c.Action), &store.Pacer{})
	var output Out
	err := store.Retry(ctx, func() error {
		return pacer.(*store.Pacer).Do(ctx, func() (err error) {
			if output, err = call(ctx, input); err != nil {
				return c.classify(err)
			}
			return nil
		})
	})
	return output, err
}

// Configured returns the configuration for a driver's client.
func Configured(config aws.Config) aws.Config {
	config.Retryer, config.APIOptions = Retryer, append(slices.Clip(config.APIOptions), noteWrites)
	return config
}

// noteWrites goes below the SDK's retries, which report only the last attempt.
func noteWrites(stack *middleware.Stack) error {
	if readAction.MatchString(stack.ID()) {
		return nil
	}
	note := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleFinalize(ctx, in)
		store.NoteWrite(ctx, statusOf(err))
		return out, metadata, err
	}
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("NoteWrite", note), middleware.After)
}

var (
	readAction = regexp.MustCompile(`^(Get|BatchGet|List|Describe)`)
	regionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)
)

// CheckRegion refuses what cannot be a region's name.
func CheckRegion(region string) error {
	if !regionName.MatchString(region) {
		return fmt.Errorf("%q is not an AWS region: write it like eu-west-1", region)
	}
	return nil
}
