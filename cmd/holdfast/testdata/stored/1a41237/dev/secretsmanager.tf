resource "holdfast_secretsmanager_secret" "value" {
  name                    = "app/value"
  value                   = local.value
  tags                    = { team = "shop" }
  description             = "Described"
  recovery_window_in_days = 7
}

resource "holdfast_secretsmanager_secret" "write_only" {
  name     = "app/write-only"
  value_wo = local.value
}

resource "holdfast_secretsmanager_secret" "counted" {
  name             = "app/counted"
  value_wo         = local.value
  value_wo_version = var.revision
}

resource "holdfast_secretsmanager_secret" "generated" {
  name         = "app/generated"
  generate     = { length = 20 }
  rotate_after = "36500d"
}

resource "holdfast_secretsmanager_secret" "adopted" {
  name      = "app/adopted"
  if_exists = "adopt"
  on_drift  = "keep"
  value     = "ours"
}

resource "holdfast_secretsmanager_secret" "guest" {
  name      = holdfast_secretsmanager_secret.value.name
  if_exists = "adopt"
}

resource "holdfast_secretsmanager_secret" "tainted" {
  name  = "app/tainted"
  value = local.value
}

resource "holdfast_secretsmanager_secret" "tainted_guest" {
  name      = "app/tainted-guest"
  if_exists = "adopt"
}

resource "holdfast_secret_set" "secretsmanager" {
  location          = "secretsmanager:app/set"
  values_wo         = { counted = local.value }
  values_wo_version = var.revision
}
