package amazon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/signin"
)

type loadOption = func(*config.LoadOptions) error

// load returns the configuration in the arguments, the environment and the shared files, without credentials.
func (a Settings) load(ctx context.Context) (aws.Config, error) {
	return a.loadWith(ctx, config.WithRegion(a.Region), config.WithCredentialsProvider(aws.AnonymousCredentials{}))
}

func (a Settings) loadWith(ctx context.Context, more ...loadOption) (aws.Config, error) {
	options, err := a.options()
	if err != nil {
		return aws.Config{}, fmt.Errorf("cannot use the provider's aws block: %w", err)
	}
	profile := a.profile()
	options = append(options,
		config.WithSharedConfigProfile(a.Profile), config.WithSharedConfigFiles(profile.configFiles), config.WithSharedCredentialsFiles(profile.credentialsFiles),
		config.WithLogger(logging.Nop{}), config.WithRetryer(Retryer), config.WithCredentialsCacheOptions(renewEarly))
	if a.SkipMetadata != nil {
		state := imds.ClientEnabled
		if *a.SkipMetadata {
			state = imds.ClientDisabled
		}
		options = append(options, config.WithEC2IMDSClientEnableState(state))
	}
	loaded, err := config.LoadDefaultConfig(ctx, append(options, more...)...)
	if err != nil {
		hint := "Check the profile, and the AWS_* variables"
		if errors.As(err, new(config.AssumeRoleTokenProviderNotSetError)) {
			hint = "A provider cannot ask for an MFA code: export the keys that `aws configure export-credentials --format env` prints"
		}
		return loaded, fmt.Errorf("cannot load the AWS configuration, with %s: %w\n%s", profile, cmp.Or(profile.check(), err), hint)
	}
	return loaded, nil
}

// profile is the part of the shared files that applies.
type profile struct {
	name, from                    string
	configFiles, credentialsFiles []string
}

func (a Settings) profile() profile {
	files := func(given []string, variable, usual string) (paths []string) {
		for _, path := range given {
			paths = append(paths, signin.Expand(path))
		}
		if paths == nil {
			return []string{cmp.Or(os.Getenv(variable), usual)}
		}
		return paths
	}
	chosen := cmp.Or(signin.Argument("profile", a.Profile), signin.Variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), signin.Setting{Value: "default", From: "no other being named"})
	return profile{
		name: chosen.Value, from: chosen.From,
		configFiles:      files(a.ConfigFiles, "AWS_CONFIG_FILE", config.DefaultSharedConfigFilename()),
		credentialsFiles: files(a.CredentialsFiles, "AWS_SHARED_CREDENTIALS_FILE", config.DefaultSharedCredentialsFilename()),
	}
}

func (p profile) files() []string { return slices.Concat(p.configFiles, p.credentialsFiles) }

func (p profile) String() string {
	return fmt.Sprintf("the profile %q (%s) in %s", p.name, p.from, strings.Join(p.files(), " and "))
}

// check refuses a profile that a byte order mark hides. The SDK would skip it, and sign in as someone else.
func (p profile) check() error {
	hidden := regexp.MustCompile(`^\x{FEFF}\s*\[\s*(profile\s+)?` + regexp.QuoteMeta(p.name) + `\s*\]`)
	for _, path := range p.files() {
		if data, _ := os.ReadFile(path); hidden.Match(data) {
			return fmt.Errorf("%s begins with a byte order mark, which hides the profile from AWS's tools: save it as plain UTF-8", path)
		}
	}
	return nil
}

// sdkLink returns the credentials that the SDK's own chain finds.
func (a Settings) sdkLink(ctx context.Context, base aws.Config, sent *signin.Secrets) (*link, error) {
	// The SDK makes the chain's clients before it reads the options for endpoints, so each is made again.
	loaded, err := a.loadWith(ctx, config.WithRegion(base.Region),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			if made, ok := o.Client.(*sts.Client); ok {
				o.Client = sts.NewFromConfig(base, func(o *sts.Options) { o.Credentials = made.Options().Credentials })
			}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.Client = tokenSender{sts.NewFromConfig(base), sent} }),
		config.WithSSOProviderOptions(func(o *ssocreds.Options) {
			if made, ok := o.Client.(*sso.Client); ok {
				o.Client = sso.NewFromConfig(base, func(o *sso.Options) { o.Region = made.Options().Region })
			}
		}),
		config.WithSSOTokenProviderOptions(func(o *ssocreds.SSOTokenProviderOptions) {
			if made, ok := o.Client.(*ssooidc.Client); ok {
				o.Client = ssooidc.NewFromConfig(base, func(o *ssooidc.Options) { o.Region = made.Options().Region })
			}
		}))
	if err != nil {
		return nil, err
	}
	var sources []aws.CredentialSource
	if provider, tells := loaded.Credentials.(aws.CredentialProviderSource); tells {
		sources = provider.ProviderSources()
	}
	has := func(wanted ...aws.CredentialSource) bool {
		return slices.ContainsFunc(sources, func(source aws.CredentialSource) bool { return slices.Contains(wanted, source) })
	}
	profile := a.profile()
	found := newLink(loaded.Credentials, sent, profile.String(), "Check the profile's credentials, and the trust policy of any role that it names")
	switch {
	case has(aws.CredentialSourceEnvVars):
		found.Way, found.Hint = "the key in AWS_ACCESS_KEY_ID", "Check it, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
		return found, nil
	case has(aws.CredentialSourceEnvVarsSTSWebIDToken):
		found.Way, found.Hint = fmt.Sprintf("the role %s (AWS_ROLE_ARN) and a web identity token (AWS_WEB_IDENTITY_TOKEN_FILE)", os.Getenv("AWS_ROLE_ARN")), checkToken
		return found, nil
	case has(aws.CredentialSourceSSO, aws.CredentialSourceSSOLegacy):
		found.Way, found.Hint = "SSO, by "+found.Way, "Run `aws sso login` for this profile, and check its account and role"
	case has(aws.CredentialSourceProcess):
		found.Way, found.Hint = "the credential_process of "+found.Way, "Run that command by hand to see why it fails"
	case slices.Equal(sources, []aws.CredentialSource{aws.CredentialSourceHTTP}):
		found.Way, found.Hint = "the container's role (AWS_CONTAINER_CREDENTIALS_*)", "Check the role of the task or pod"
	case slices.Equal(sources, []aws.CredentialSource{aws.CredentialSourceIMDS}):
		found.Way = "the EC2 instance's role, there being no credentials in the provider's aws block, AWS_ACCESS_KEY_ID, AWS_WEB_IDENTITY_TOKEN_FILE or " + found.Way
		found.Hint, found.instance = "Check the AWS credentials: set one of those, or AWS_PROFILE", true
	}
	return found, profile.check()
}
