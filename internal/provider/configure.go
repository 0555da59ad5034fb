package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/connect"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

func (*holdfast) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: description}
	}
	secret := func(description string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
	}
	flag := func(description string) schema.Attribute {
		return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Manages secrets in AWS SSM Parameter Store and Azure Key Vault without losing, clobbering or leaking them. " +
			"The `provider` block is optional, and a store is signed in to only when something uses it.",
		Attributes: map[string]schema.Attribute{
			"default_tags": schema.MapAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: "Tags for every secret. A resource's own `tags` win."},
			"holder_tags": flag("Set to `false` where roles or policies forbid the tags with which holders mark a secret. " +
				"Other stacks then cannot see that this one uses it, and may delete it."),
		},
		Blocks: map[string]schema.Block{
			"aws": schema.SingleNestedBlock{
				MarkdownDescription: "What is not set here comes from the AWS SDK's chain: `AWS_*` variables, shared files, SSO, and container or instance roles.",
				Attributes: map[string]schema.Attribute{
					"region":     text("The region of resources that name none."),
					"profile":    text("A profile in the shared files."),
					"access_key": text("A static access key's ID."),
					"secret_key": secret("A static access key's secret."),
					"token":      secret("The session token that goes with a temporary key."),
				},
				Blocks: map[string]schema.Block{
					"endpoints": schema.SingleNestedBlock{
						MarkdownDescription: "URLs to use in place of AWS's. `AWS_ENDPOINT_URL` does the same.",
						Attributes:          map[string]schema.Attribute{"ssm": text("For Parameter Store."), "sts": text("For the check of the account.")},
					},
				},
			},
			"azure": schema.SingleNestedBlock{
				MarkdownDescription: "Each argument defaults to the `ARM_*` variable of its name, and then to the Azure SDK's `AZURE_*` one. " +
					"The first of these that is set is used: certificate, secret, token file, managed identity, the Azure CLI.",
				Attributes: map[string]schema.Attribute{
					"environment":                 text("`public` (the default), `usgovernment` or `china`."),
					"tenant_id":                   text("The tenant to sign in to."),
					"client_id":                   text("The application, or a user-assigned managed identity."),
					"client_secret":               secret("The application's secret."),
					"client_certificate_path":     text("A PEM or PKCS#12 file with the application's certificate and key."),
					"client_certificate_password": secret("The PKCS#12 file's password."),
					"oidc_token_file_path":        text("A file with a federated token. The Azure SDK's variable is `AZURE_FEDERATED_TOKEN_FILE`."),
					"use_msi":                     flag("Use the machine's managed identity. Off by default."),
					"use_cli":                     flag("Use the Azure CLI's sign-in when nothing else is set. On by default."),
				},
			},
		},
	}
}

func (p *holdfast) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	config := objectOf(ctx, req.Config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	aws, azure := config.nested("aws"), config.nested("azure")
	endpoints := aws.nested("endpoints")
	stores, err := connect.New(connect.Settings{
		AWS: connect.AWS{
			Region: aws.text("region"), Profile: aws.text("profile"),
			AccessKey: aws.text("access_key"), SecretKey: aws.text("secret_key"), Token: aws.text("token"),
			Endpoints: ssm.Endpoints{SSM: endpoints.text("ssm"), STS: endpoints.text("sts")},
		},
		Azure: connect.Azure{
			Environment: azure.text("environment"), TenantID: azure.text("tenant_id"), ClientID: azure.text("client_id"),
			ClientSecret:          azure.text("client_secret"),
			ClientCertificatePath: azure.text("client_certificate_path"), ClientCertificatePassword: azure.text("client_certificate_password"),
			OIDCTokenFilePath: azure.text("oidc_token_file_path"),
			UseMSI:            azure.flag("use_msi"), UseCLI: azure.flag("use_cli"),
		},
	})
	if failed(&resp.Diagnostics, "Cannot configure holdfast", err) {
		return
	}
	holderTags := config.flag("holder_tags")
	configured := &run{
		stores:      stores,
		refreshed:   map[string]*store.Secret{},
		defaultTags: config.tags("default_tags"),
		tagsUnknown: config.unknown("default_tags"),
		noMarks:     holderTags != nil && !*holderTags,
		pending: map[store.Kind]bool{
			store.SSM:      config.unknown("aws", "holder_tags"),
			store.KeyVault: config.unknown("azure", "holder_tags"),
		},
	}
	p.run = configured
	resp.ResourceData, resp.DataSourceData, resp.EphemeralResourceData, resp.ListResourceData = configured, configured, configured, configured
}
