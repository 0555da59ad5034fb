variable "db_password" {
  type      = string
  ephemeral = true
}

resource "holdfast_key_vault_secret" "db_password" {
  key_vault       = "my-vault"
  name            = "db-password"
  value_wo        = var.db_password
  expiration_date = "2099-01-01T00:00:00Z"
}

# A random value, renewed a month before it expires.
resource "holdfast_key_vault_secret" "session_key" {
  key_vault    = "my-vault"
  name         = "session-key"
  generate     = { length = 48 }
  rotate_after = "60d"
  expires_in   = "90d"
}
