package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

// AWS says how to sign in to AWS, ahead of the SDK's own chain.
type AWS struct {
	Network

	Region, Profile               string
	AccessKey, SecretKey, Token   string
	ConfigFiles, CredentialsFiles []string
	SkipMetadata                  *bool

	WebIdentity *WebIdentity
	Roles       []Role // each assumes the next

	AllowedAccounts, ForbiddenAccounts []string
}

// awsSessions signs in once for all of AWS's services and all regions of a partition.
type awsSessions struct {
	settings AWS
	dev      *devenv.Connection

	loaded   *aws.Config // without credentials
	sessions map[string]awsSession
}

type awsSession struct {
	credentials aws.CredentialsProvider
	identity    *amazon.Identity
}

func (s *awsSessions) resolve(ctx context.Context, region string) (string, error) {
	if region != "" {
		return region, amazon.CheckRegion(region)
	}
	config, err := s.config(ctx)
	if err != nil {
		return "", err
	}
	if config.Region == "" {
		if s.loaded.Region, err = s.settings.instanceRegion(ctx, config); err != nil {
			return "", err
		}
	}
	return s.loaded.Region, amazon.CheckRegion(s.loaded.Region)
}

// instanceRegion stands in for a region that is not set, if it is an EC2 instance's role that signs in.
func (a AWS) instanceRegion(ctx context.Context, config aws.Config) (string, error) {
	first, err := a.firstLink(ctx, config, new(secrets))
	if err != nil {
		return "", err
	}
	if first.instance {
		if found, err := imds.NewFromConfig(config).GetRegion(ctx, nil); err == nil {
			return found.Region, nil
		}
	}
	return "", errors.New("no AWS region is set\nSet AWS_REGION, or a region in the profile, the provider's aws block or the resource")
}

func (s *awsSessions) config(ctx context.Context) (aws.Config, error) {
	switch {
	case s.loaded != nil:
	case s.dev != nil:
		s.loaded = &aws.Config{
			Region:       cmp.Or(s.settings.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
			BaseEndpoint: &s.dev.AWS.Endpoint,
		}
	default:
		loaded, err := s.settings.load(ctx)
		if err != nil {
			return loaded, err
		}
		s.loaded = &loaded
	}
	return *s.loaded, nil
}

// in returns what a driver needs in a region. It makes no call: credentials are fetched when first used.
func (s *awsSessions) in(ctx context.Context, region string) (aws.Config, *amazon.Identity, error) {
	config, err := s.config(ctx)
	if err != nil {
		return config, nil, err
	}
	partition := amazon.Partition(region)
	session, found := s.sessions[partition]
	if !found {
		if config.Region == "" || amazon.Partition(config.Region) != partition {
			config.Region = region
		}
		if session, err = s.signIn(ctx, config); err != nil {
			return config, nil, err
		}
		if s.sessions == nil {
			s.sessions = map[string]awsSession{}
		}
		s.sessions[partition] = session
	}
	config.Region, config.Credentials = region, session.credentials
	return config, session.identity, nil
}

func (s *awsSessions) signIn(ctx context.Context, config aws.Config) (awsSession, error) {
	if s.dev != nil {
		// The dev server's account is nobody's, so the lists of accounts do not apply to it.
		config.Credentials = credentials.NewStaticCredentialsProvider(s.dev.AWS.AccessKeyID, s.dev.AWS.SecretAccessKey, "")
		return awsSession{config.Credentials, amazon.NewIdentity(config, "the dev server's key")}, nil
	}
	last, err := s.settings.chain(ctx, config)
	if err != nil {
		return awsSession{}, err
	}
	config.Credentials = last
	identity := amazon.NewIdentity(config, last.way)
	// No call can be signed without passing the check, whichever driver makes it.
	return awsSession{identity: identity, credentials: aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		if err := s.settings.checkAccount(ctx, identity, last.way); err != nil {
			return aws.Credentials{}, err
		}
		return last.Retrieve(ctx)
	})}, nil
}

func (a AWS) checkAccount(ctx context.Context, identity *amazon.Identity, way string) error {
	if len(a.AllowedAccounts)+len(a.ForbiddenAccounts) == 0 {
		return nil
	}
	account, err := identity.Account(ctx)
	refusal := &store.SignInError{Cloud: "AWS", Way: way, Hint: "Use credentials for the right account, or change that list"}
	switch {
	case store.FailedSignIn(err) != nil:
		return err
	case err != nil:
		refusal.Cause, refusal.Hint = err.Error(), "allowed_account_ids and forbidden_account_ids need STS to say which account this is"
	case slices.Contains(a.ForbiddenAccounts, account):
		refusal.Cause = fmt.Sprintf("account %s is in forbidden_account_ids", account)
	case len(a.AllowedAccounts) > 0 && !slices.Contains(a.AllowedAccounts, account):
		refusal.Cause = fmt.Sprintf("account %s is not in allowed_account_ids %q", account, a.AllowedAccounts)
	default:
		return nil
	}
	refusal.Final = err == nil
	return refusal
}
