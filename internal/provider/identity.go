package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// IdentitySchema describes a secret's address and account, which an `import` block can give in place of an ID.
func (r *secretResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	k := r.kind
	attributes := map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The secret's name."},
	}
	for _, name := range k.Scope.Identifying {
		needed := slices.Contains(k.Scope.Required, name)
		attributes[name] = identityschema.StringAttribute{RequiredForImport: needed, OptionalForImport: !needed, Description: "As the argument of this name."}
	}
	if k.Scope.HasAccounts {
		attributes["account_id"] = identityschema.StringAttribute{OptionalForImport: true, Description: "The account, which the provider's credentials must be for."}
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}

func (k *kind) setIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, record lifecycle.Record, diags *diag.Diagnostics) {
	identity.Raw = tf.Object{
		"name":       types.StringValue(record.Address.Name),
		"account_id": tf.StringOrNull(record.Account.ID),
	}.With(k.Scope.Identify(record.Address.Scope)).Raw(ctx, identity.Schema.Type(), diags)
}

// addressIn is the inverse of setIdentity.
func (k *kind) addressIn(identity tf.Object) (store.ParsedAddress, error) {
	address, _, err := k.locate(identity)
	return store.ParsedAddress{Address: address, Account: identity.Text("account_id")}, err
}
