package keyvault

import (
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var keyVaultLookup = driver.Lookup{
	Noun: "a secret from Azure Key Vault, with one call that needs only the right to get it",
	Attributes: map[string]driver.Attribute{
		"name":            {Type: types.StringType, Mode: driver.Required, Help: "The secret's name.", Check: Rules.CheckName},
		"version":         {Type: types.StringType, Mode: driver.InputOrResult, Help: "The version to read, if not the current one. Empty means the current one.", Check: checkVaultVersion},
		"content_type":    {Type: types.StringType, Mode: driver.Result, Help: "What kind of content the value is."},
		"not_before_date": {Type: types.StringType, Mode: driver.Result, Help: "The RFC 3339 time from which the version is valid. Reading it earlier warns."},
		"expiration_date": {Type: types.StringType, Mode: driver.Result, Help: "The RFC 3339 time at which the version expires. Reading it later warns."},
		"tags":            {Type: types.MapType{ElemType: types.StringType}, Mode: driver.Result, Help: "The version's tags, without holder marks."},

		"id":                      {Type: types.StringType, Mode: driver.Result, Help: "The version's URL."},
		"versionless_id":          {Type: types.StringType, Mode: driver.Result, Help: "The secret's URL."},
		"resource_id":             {Type: types.StringType, Mode: driver.Result, Help: "The version's resource ID. Null without `key_vault_id`."},
		"resource_versionless_id": {Type: types.StringType, Mode: driver.Result, Help: "The secret's resource ID. Null without `key_vault_id`."},
	},
	Check: func(tf.Object) error { return nil },
	Query: func(args tf.Object) (store.Address, store.Query, error) {
		vault, err := vaultOf(args)
		name := args.Text("name")
		return store.Address{Kind: Kind, Scope: vault, Name: name}, store.Query{Name: name, Version: args.Text("version"), Parts: store.WithValue}, err
	},
	Results: func(secret store.Secret) tf.Object {
		results := tf.Object{"tags": tf.StringMap(tf.TagValues(secret.Tags.WithoutMarks()))}
		for _, setting := range []store.Attr{ContentType, store.NotBefore, store.Expires} {
			results[string(setting)] = tf.StringOrNull(secret.Attrs[setting])
		}
		return results
	},
}

// vaultVersion matches a version. As in azurerm, an empty one means the current version.
var vaultVersion = regexp.MustCompile(`^([0-9a-fA-F]{32})?$`)

func checkVaultVersion(version string) error {
	if !vaultVersion.MatchString(version) {
		return fmt.Errorf("%q is not a version: give the 32 characters that end a secret's URL", version)
	}
	return nil
}
