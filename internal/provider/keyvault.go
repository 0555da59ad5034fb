package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
)

var keyVaultSecret = &kind{
	name:        "key_vault_secret",
	description: "A secret in Azure Key Vault. It needs rights on the data plane only.",
	store:       store.KeyVault,
	rules:       keyvault.Rules,
	block:       "azure",

	nameHelp: "The secret's name: letters, digits and hyphens. Letter case makes no difference.",
	scope: scope{
		arguments: map[string]argument{
			"key_vault_id": {"The vault's resource ID. Set this or `key_vault`.", errorOf(keyvault.NameInID)},
			"key_vault":    {"The vault's name or URL. Set this or `key_vault_id`.", errorOf(keyvault.Clouds["public"].Host)},
		},
		required:    []string{"key_vault", "key_vault_id"},
		read:        vaultOf,
		identifying: []string{"key_vault"},
		identify:    func(host string) object { return object{"key_vault": types.StringValue(host)} },
		imported: func(id string, address store.Address) object {
			if strings.HasPrefix(id, "/") {
				// The vault's own ID is the first eight segments.
				return object{"key_vault_id": types.StringValue(strings.Join(strings.Split(id, "/")[:9], "/"))}
			}
			if name, public := strings.CutSuffix(address.Scope, "."+keyvault.Clouds["public"].Suffix); public {
				return object{"key_vault": types.StringValue(name)}
			}
			return object{"key_vault": types.StringValue("https://" + address.Scope)}
		},
	},
	settings: map[store.Attr]setting{
		keyvault.ContentType: {help: "What kind of content the value is, such as `application/json`."},
		keyvault.Enabled:     {kind: types.BoolType, help: "Whether the current version can be read. A new secret is enabled, and removing `false` enables it."},
		store.NotBefore:      {help: "The RFC 3339 time from which the secret is valid. Removing it writes a new version with the same value."},
		store.Expires:        {help: "The RFC 3339 time at which the secret expires. Removing it writes a new version with the same value."},
	},

	idAttribute: "versionless_id",
	computed: map[string]schema.Attribute{
		"id":                      computedString("The current version's URL."),
		"version":                 computedString("The current version."),
		"versionless_id":          computedString("The secret's URL."),
		"resource_id":             computedString("The current version's resource ID. Null without `key_vault_id`."),
		"resource_versionless_id": computedString("The secret's resource ID. Null without `key_vault_id`."),
	},
	identify: func(args object, secret identity) object {
		vault, _ := args["key_vault_id"].(types.String)
		resourceID := joined(vault, types.StringValue("/secrets/"), secret.name)
		return object{
			"id":                      joined(secret.id, types.StringValue("/"), secret.version),
			"version":                 secret.version,
			"versionless_id":          secret.id,
			"resource_id":             joined(resourceID, types.StringValue("/versions/"), secret.version),
			"resource_versionless_id": resourceID,
		}
	},

	predecessor: azureSecret,
	lookup:      keyVaultLookup,
}

func vaultOf(args object) (string, error) {
	if args.set("key_vault_id") {
		return keyvault.NameInID(args.text("key_vault_id"))
	}
	return args.text("key_vault"), nil
}
