resource "holdfast_key_vault_secret" "db_password" {
  key_vault = "my-vault"
  name      = "db-password"
  generate  = {}
}

# The version makes the read wait for the write.
ephemeral "holdfast_key_vault_secret" "db_password" {
  key_vault = "my-vault"
  name      = holdfast_key_vault_secret.db_password.name
  version   = holdfast_key_vault_secret.db_password.version
}

resource "holdfast_key_vault_secret" "standby" {
  key_vault = "my-standby-vault"
  name      = "db-password"
  value_wo  = ephemeral.holdfast_key_vault_secret.db_password.value
}
