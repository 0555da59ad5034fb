package edits

import "github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"

// StoreIn returns the store of this name in a test's cloud.
func StoreIn(c *cloud.Cloud, name string) Store {
	switch name {
	case "ssm":
		return Store{Resource: "holdfast_ssm_parameter", Prefix: "ssm:", Folder: "/app/", Other: c.SSM(cloud.Region)}
	case "keyvault":
		return Store{Resource: "holdfast_key_vault_secret", Scope: `key_vault = "my-vault"`, Prefix: "keyvault:my-vault/", Folder: "app-", Other: c.Vault("my-vault")}
	case "secretsmanager":
		return Store{Resource: "holdfast_secretsmanager_secret", Prefix: "secretsmanager:", Folder: "app/", Other: c.SecretsManager(cloud.Region)}
	}
	return Store{Resource: "holdfast_vault_kv_secret", Scope: `mount = "secret"`, Prefix: "vault:secret/", Folder: "app/", Objects: true, Other: c.KV("secret")}
}
