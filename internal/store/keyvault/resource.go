package keyvault

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var resource = driver.Resource{
	Name:        "key_vault_secret",
	Description: "A secret in Azure Key Vault. It needs rights on the data plane only.",

	NameHelp: "The secret's name: letters, digits and hyphens. Letter case makes no difference.",
	Scope: driver.Scope{
		Arguments: map[string]driver.Argument{
			"key_vault_id": {Help: "The vault's resource ID. Set this or `key_vault`.", Check: tf.ErrorOf(NameInID)},
			"key_vault":    {Help: "The vault's name or URL. Set this or `key_vault_id`.", Check: tf.ErrorOf(Clouds["public"].Host)},
		},
		Required:    []string{"key_vault", "key_vault_id"},
		Read:        vaultOf,
		Identifying: []string{"key_vault"},
		Identify:    func(host string) tf.Object { return tf.Object{"key_vault": types.StringValue(host)} },
		Imported: func(id string, address store.Address) tf.Object {
			if strings.HasPrefix(id, "/") {
				// The vault's own ID is the first eight segments.
				return tf.Object{"key_vault_id": types.StringValue(strings.Join(strings.Split(id, "/")[:9], "/"))}
			}
			if name, public := strings.CutSuffix(address.Scope, "."+Clouds["public"].Suffix); public {
				return tf.Object{"key_vault": types.StringValue(name)}
			}
			return tf.Object{"key_vault": types.StringValue("https://" + address.Scope)}
		},
	},
	Settings: map[store.Attr]driver.Setting{
		ContentType:     {Help: "What kind of content the value is, such as `application/json`.", SetHelp: "the content type of every secret."},
		Enabled:         {Type: types.BoolType, Help: "Whether the current version can be read. A new secret is enabled, and removing `false` enables it."},
		store.NotBefore: {Help: "The RFC 3339 time from which the secret is valid. Removing it writes a new version with the same value."},
		store.Expires:   {Help: "The RFC 3339 time at which the secret expires. Removing it writes a new version with the same value.", SetHelp: "the RFC 3339 time at which every secret expires."},
	},

	IDAttribute: "versionless_id",
	Computed: map[string]schema.Attribute{
		"id":                      tf.ComputedString("The current version's URL."),
		"version":                 tf.ComputedString("The current version."),
		"versionless_id":          tf.ComputedString("The secret's URL."),
		"resource_id":             tf.ComputedString("The current version's resource ID. Null without `key_vault_id`."),
		"resource_versionless_id": tf.ComputedString("The secret's resource ID. Null without `key_vault_id`."),
	},
	Identify: func(args tf.Object, secret driver.Identity) tf.Object {
		vault, _ := args["key_vault_id"].(types.String)
		resourceID := tf.Joined(vault, types.StringValue("/secrets/"), secret.Name)
		return tf.Object{
			"id":                      tf.Joined(secret.ID, types.StringValue("/"), secret.Version),
			"version":                 secret.Version,
			"versionless_id":          secret.ID,
			"resource_id":             tf.Joined(resourceID, types.StringValue("/versions/"), secret.Version),
			"resource_versionless_id": resourceID,
		}
	},

	Predecessor: azureSecret,
	Lookup:      keyVaultLookup,
}

func vaultOf(args tf.Object) (string, error) {
	if args.Has("key_vault_id") {
		return NameInID(args.Text("key_vault_id"))
	}
	return args.Text("key_vault"), nil
}
