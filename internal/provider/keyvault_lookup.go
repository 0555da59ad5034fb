package provider

import (
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
)

var keyVaultLookup = lookup{
	noun: "a secret from Azure Key Vault, with one call that needs only the right to get it",
	fields: map[string]field{
		"name":            {types.StringType, required, "The secret's name.", keyvault.Rules.CheckName},
		"version":         {types.StringType, either, "The version to read, if not the current one. Empty means the current one.", checkVaultVersion},
		"content_type":    {types.StringType, result, "What kind of content the value is.", nil},
		"not_before_date": {types.StringType, result, "The RFC 3339 time from which the version is valid. Reading it earlier warns.", nil},
		"expiration_date": {types.StringType, result, "The RFC 3339 time at which the version expires. Reading it later warns.", nil},
		"tags":            {types.MapType{ElemType: types.StringType}, result, "The version's tags, without holder marks.", nil},

		"id":                      {types.StringType, result, "The version's URL.", nil},
		"versionless_id":          {types.StringType, result, "The secret's URL.", nil},
		"resource_id":             {types.StringType, result, "The version's resource ID. Null without `key_vault_id`.", nil},
		"resource_versionless_id": {types.StringType, result, "The secret's resource ID. Null without `key_vault_id`.", nil},
	},
	check: func(object) error { return nil },
	query: func(args object) (store.Address, store.Query, error) {
		vault, err := vaultOf(args)
		name := args.text("name")
		return store.Address{Kind: store.KeyVault, Scope: vault, Name: name}, store.Query{Name: name, Version: args.text("version"), Parts: store.WithValue}, err
	},
	results: func(secret store.Secret) object {
		results := object{"tags": stringMap(tagValues(secret.Tags.WithoutMarks()))}
		for _, setting := range []store.Attr{keyvault.ContentType, store.NotBefore, store.Expires} {
			results[string(setting)] = stringOrNull(secret.Attrs[setting])
		}
		return results
	},
}

// vaultVersion may be empty, as azurerm's may, for the current one.
var vaultVersion = regexp.MustCompile(`^([0-9a-fA-F]{32})?$`)

func checkVaultVersion(version string) error {
	if !vaultVersion.MatchString(version) {
		return fmt.Errorf("%q is not a version: give the 32 characters that end a secret's URL", version)
	}
	return nil
}
