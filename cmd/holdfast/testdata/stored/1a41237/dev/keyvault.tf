resource "holdfast_key_vault_secret" "value" {
  key_vault    = "my-vault"
  name         = "value"
  value        = local.value
  tags         = { team = "shop" }
  content_type = "text/plain"
  expires_in   = "36500d"
}

resource "holdfast_key_vault_secret" "write_only" {
  key_vault = "my-vault"
  name      = "write-only"
  value_wo  = local.value
}

resource "holdfast_key_vault_secret" "counted" {
  key_vault        = "my-vault"
  name             = "counted"
  value_wo         = local.value
  value_wo_version = var.revision
}

resource "holdfast_key_vault_secret" "generated" {
  key_vault    = "my-vault"
  name         = "generated"
  generate     = { length = 20 }
  rotate_after = "36500d"
}

resource "holdfast_key_vault_secret" "adopted" {
  key_vault = "my-vault"
  name      = "adopted"
  if_exists = "adopt"
  on_drift  = "keep"
  value     = "ours"
}

resource "holdfast_key_vault_secret" "guest" {
  key_vault = "my-vault"
  name      = holdfast_key_vault_secret.value.name
  if_exists = "adopt"
}

resource "holdfast_key_vault_secret" "tainted" {
  key_vault = "my-vault"
  name      = "tainted"
  value     = local.value
}

resource "holdfast_key_vault_secret" "tainted_guest" {
  key_vault = "my-vault"
  name      = "tainted-guest"
  if_exists = "adopt"
}

resource "holdfast_secret_set" "keyvault" {
  location          = "keyvault:my-vault/set-"
  values_wo         = { counted = local.value }
  values_wo_version = var.revision
}
