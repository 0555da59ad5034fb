resource "holdfast_vault_kv_secret" "value" {
  mount = "secret"
  name  = "app/value"
  value = jsonencode({ value = local.value })
  tags  = { team = "shop" }
}

resource "holdfast_vault_kv_secret" "write_only" {
  mount    = "secret"
  name     = "app/write-only"
  value_wo = jsonencode({ value = local.value })
}

resource "holdfast_vault_kv_secret" "counted" {
  mount            = "secret"
  name             = "app/counted"
  value_wo         = jsonencode({ value = local.value })
  value_wo_version = var.revision
}

resource "holdfast_vault_kv_secret" "generated" {
  mount        = "secret"
  name         = "app/generated"
  generate     = { length = 20 }
  rotate_after = "36500d"
}

resource "holdfast_vault_kv_secret" "adopted" {
  mount     = "secret"
  name      = "app/adopted"
  if_exists = "adopt"
  on_drift  = "keep"
  value     = jsonencode({ value = "ours" })
}

resource "holdfast_vault_kv_secret" "guest" {
  mount     = "secret"
  name      = holdfast_vault_kv_secret.value.name
  if_exists = "adopt"
}

resource "holdfast_vault_kv_secret" "tainted" {
  mount = "secret"
  name  = "app/tainted"
  value = jsonencode({ value = local.value })
}

resource "holdfast_vault_kv_secret" "tainted_guest" {
  mount     = "secret"
  name      = "app/tainted-guest"
  if_exists = "adopt"
}

resource "holdfast_secret_set" "vault" {
  location          = "vault:secret/app/set"
  values_wo         = { counted = local.value }
  values_wo_version = var.revision
}
