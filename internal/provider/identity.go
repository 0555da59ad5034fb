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
)

// IdentitySchema describes a secret's address and account, which an `import` block can give in place of an ID.
func (r *secretResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	k := r.kind
	attributes := map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The secret's name."},
	}
	for _, name := range k.scope.identifying {
		needed := slices.Contains(k.scope.required, name)
		attributes[name] = identityschema.StringAttribute{RequiredForImport: needed, OptionalForImport: !needed, Description: "As the argument of this name."}
	}
	if k.scope.hasAccounts {
		attributes["account_id"] = identityschema.StringAttribute{OptionalForImport: true, Description: "The account, which the provider's credentials must be for."}
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}

func (k *kind) setIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, record lifecycle.Record, diags *diag.Diagnostics) {
	identity.Raw = object{
		"name":       types.StringValue(record.Address.Name),
		"account_id": stringOrNull(record.Place.Account),
	}.with(k.scope.identify(record.Address.Scope)).raw(ctx, identity.Schema.Type(), diags)
}

// referenceOf is the inverse of setIdentity.
func (k *kind) referenceOf(identity object) (store.Reference, error) {
	address, _, err := k.locate(identity)
	return store.Reference{Address: address, Account: identity.text("account_id")}, err
}
