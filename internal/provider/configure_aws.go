package provider

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/connect"
)

func awsBlock() schema.Block {
	return schema.SingleNestedBlock{
		MarkdownDescription: "What is not set here comes from the AWS SDK's chain: `AWS_*` variables, shared files, SSO, and container or instance roles. " +
			"See [Signing in](guides/sign-in.md#aws).",
		Attributes: map[string]schema.Attribute{
			"region":                   textOption("The region of resources that name none."),
			"profile":                  textOption("A profile in the shared files."),
			"access_key":               textOption("A static access key's ID."),
			"secret_key":               secretOption("A static access key's secret."),
			"token":                    secretOption("The session token that goes with a temporary key."),
			"shared_config_files":      listOption("Files to read in place of `~/.aws/config`."),
			"shared_credentials_files": listOption("Files to read in place of `~/.aws/credentials`."),
			"allowed_account_ids":      listOption("Nothing is read or written in an account that is not one of these."),
			"forbidden_account_ids":    listOption("Nothing is read or written in these accounts."),
			"sts_region":               textOption("The region in which to assume roles and check the account."),
			"use_fips_endpoint":        flagOption("Use FIPS endpoints."),
			"use_dualstack_endpoint":   flagOption("Use endpoints that have both IPv4 and IPv6."),
			"custom_ca_bundle":         textOption("A PEM file with the certificates to trust in place of the system's."),
			"http_proxy":               textOption("The proxy for HTTP, and for HTTPS unless that has its own. An empty one overrides `HTTP_PROXY`."),
			"https_proxy":              textOption("The proxy for HTTPS. An empty one overrides `HTTPS_PROXY`."),
			"no_proxy":                 textOption("Hosts, domains and networks to reach without a proxy, separated by commas."),
			"skip_metadata_api_check":  flagOption("Never ask EC2's metadata service for credentials or a region."),
		},
		Blocks: map[string]schema.Block{
			"assume_role": schema.ListNestedBlock{
				MarkdownDescription: "A role to assume. Repeat the block for a chain, in which each role assumes the next.",
				NestedObject: schema.NestedBlockObject{Attributes: roleOptions(map[string]schema.Attribute{
					"role_arn":            textOption("The role. A lone block without one is ignored, with a warning."),
					"external_id":         textOption("The ID that the role's trust policy asks for."),
					"source_identity":     textOption("Who is behind the session, for CloudTrail."),
					"tags":                schema.MapAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: "Session tags."},
					"transitive_tag_keys": listOption("The session tags that later roles in the chain inherit."),
				})},
			},
			"assume_role_with_web_identity": schema.SingleNestedBlock{
				MarkdownDescription: "A role to assume with an OpenID Connect token, ahead of any `assume_role`.",
				Attributes: roleOptions(map[string]schema.Attribute{
					"role_arn":                textOption("The role. Defaults to `AWS_ROLE_ARN`."),
					"web_identity_token":      secretOption("The token. Defaults to `TF_AWS_WEB_IDENTITY_TOKEN`."),
					"web_identity_token_file": textOption("A file with the token. Defaults to `AWS_WEB_IDENTITY_TOKEN_FILE`."),
				}),
			},
			"endpoints": schema.SingleNestedBlock{
				MarkdownDescription: "URLs to use in place of AWS's. `AWS_ENDPOINT_URL` does the same.",
				Attributes: map[string]schema.Attribute{
					"ssm":            textOption("For Parameter Store."),
					"secretsmanager": textOption("For Secrets Manager."),
					"sts":            textOption("For roles, and the check of the account."),
					"sso":            textOption("For IAM Identity Center's portal."),
				},
			},
		},
	}
}

// roleOptions adds the arguments that both ways of assuming a role take.
func roleOptions(own map[string]schema.Attribute) map[string]schema.Attribute {
	maps.Copy(own, map[string]schema.Attribute{
		"session_name": textOption("The session's name."),
		"duration":     textOption("How long a session lasts before it is renewed, from `15m` to `12h`."),
		"policy":       textOption("A policy, as JSON, that narrows what the session may do."),
		"policy_arns":  listOption("Managed policies that narrow what the session may do."),
	})
	return own
}

func awsSettings(block object, diags *diag.Diagnostics) connect.AWS {
	optional := func(name string) *string {
		value, _ := block[name].(types.String)
		return value.ValueStringPointer()
	}
	endpoints := block.nested("endpoints")
	settings := connect.AWS{
		Region: block.text("region"), Profile: block.text("profile"),
		AccessKey: block.text("access_key"), SecretKey: block.text("secret_key"), Token: block.text("token"),
		ConfigFiles: block.texts("shared_config_files"), CredentialsFiles: block.texts("shared_credentials_files"),
		AllowedAccounts: block.texts("allowed_account_ids"), ForbiddenAccounts: block.texts("forbidden_account_ids"),
		SkipMetadata: block.flag("skip_metadata_api_check"),
		Network: connect.Network{
			Endpoints: connect.Endpoints{SSM: endpoints.text("ssm"), SecretsManager: endpoints.text("secretsmanager"), STS: endpoints.text("sts"), SSO: endpoints.text("sso")},
			STSRegion: block.text("sts_region"),
			FIPS:      block.text("use_fips_endpoint") == "true", DualStack: block.text("use_dualstack_endpoint") == "true",
			CABundle:  block.text("custom_ca_bundle"),
			HTTPProxy: optional("http_proxy"), HTTPSProxy: optional("https_proxy"), NoProxy: block.text("no_proxy"),
		},
	}
	if block.set("assume_role_with_web_identity") {
		web := block.nested("assume_role_with_web_identity")
		settings.WebIdentity = &connect.WebIdentity{RoleSession: roleSession(web), Token: web.text("web_identity_token"), TokenFile: web.text("web_identity_token_file")}
	}
	for _, item := range block.items("assume_role") {
		role := item.nested("assume_role")
		settings.Roles = append(settings.Roles, connect.Role{
			RoleSession: roleSession(role), ExternalID: role.text("external_id"), SourceIdentity: role.text("source_identity"),
			Tags: role.tags("tags"), TransitiveTagKeys: role.texts("transitive_tag_keys"),
		})
	}
	// Configurations for hashicorp/aws make the role optional this way.
	if len(settings.Roles) == 1 && settings.Roles[0].ARN == "" && !block.unknown("assume_role") {
		settings.Roles = nil
		diags.AddAttributeWarning(path.Root("aws").AtName("assume_role").AtListIndex(0), "No role is assumed",
			"The assume_role block has no role_arn, so it is ignored. Set one, or make the block dynamic.")
	}
	return settings
}

func roleSession(block object) connect.RoleSession {
	return connect.RoleSession{
		ARN: block.text("role_arn"), Name: block.text("session_name"), Duration: block.text("duration"),
		Policy: block.text("policy"), PolicyARNs: block.texts("policy_arns"),
	}
}
