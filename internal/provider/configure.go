package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/connect"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func (*holdfast) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Manages secrets in AWS SSM Parameter Store, Azure Key Vault, AWS Secrets Manager and Vault without losing, clobbering or leaking them. " +
			"The `provider` block is optional, and a store is signed in to only when something uses it.",
		Attributes: map[string]schema.Attribute{
			"default_tags": schema.MapAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: "Tags for every secret. A resource's own `tags` win."},
			"holder_tags": flagOption("Set to `false` where roles or policies forbid the tags with which holders mark a secret. " +
				"Other stacks then cannot see that this one uses it, and may delete it."),
		},
		Blocks: map[string]schema.Block{"aws": awsBlock(), "azure": azureBlock(), "vault": vaultBlock()},
	}
}

func textOption(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func secretOption(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

func flagOption(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

func listOption(description string) schema.Attribute {
	return schema.ListAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: description}
}

func (p *holdfast) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	config := objectOf(ctx, req.Config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	vault, vaultErr := vaultSettings(config.nested("vault"))
	shared := lifecycle.NewRun(p.aliases)
	stores, err := connect.New(connect.Settings{Run: shared, AWS: awsSettings(config.nested("aws"), &resp.Diagnostics), Azure: azureSettings(config.nested("azure")), Vault: vault})
	if failed(&resp.Diagnostics, "Cannot configure holdfast", errors.Join(vaultErr, err)) {
		return
	}
	holderTags := config.flag("holder_tags")
	configured := &run{
		stores:      stores,
		shared:      shared,
		defaultTags: config.tags("default_tags"),
		tagsUnknown: config.unknown("default_tags"),
		noMarks:     holderTags != nil && !*holderTags,
		pending:     map[store.Kind]bool{},
	}
	for _, k := range kinds {
		configured.pending[k.store] = config.unknown(k.block, "holder_tags")
	}
	p.run = configured
	resp.ResourceData, resp.DataSourceData, resp.EphemeralResourceData, resp.ListResourceData = configured, configured, configured, configured
}
