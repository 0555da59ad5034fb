resource "holdfast_ssm_parameter" "value" {
  name        = "/app/value"
  value       = local.value
  tags        = { team = "shop" }
  description = "Described"
}

resource "holdfast_ssm_parameter" "write_only" {
  name     = "/app/write-only"
  value_wo = local.value
}

resource "holdfast_ssm_parameter" "counted" {
  name             = "/app/counted"
  value_wo         = local.value
  value_wo_version = var.revision
}

resource "holdfast_ssm_parameter" "generated" {
  name         = "/app/generated"
  generate     = { length = 20 }
  rotate_after = "36500d"
}

resource "holdfast_ssm_parameter" "adopted" {
  name      = "/app/adopted"
  if_exists = "adopt"
  on_drift  = "keep"
  value     = "ours"
}

resource "holdfast_ssm_parameter" "guest" {
  name      = holdfast_ssm_parameter.value.name
  if_exists = "adopt"
}

resource "holdfast_ssm_parameter" "tainted" {
  name  = "/app/tainted"
  value = local.value
}

resource "holdfast_ssm_parameter" "tainted_guest" {
  name      = "/app/tainted-guest"
  if_exists = "adopt"
}

resource "holdfast_secret_set" "ssm" {
  location        = "ssm:/app/set"
  values          = { plain = local.value }
  insecure_values = { "in/secure" = local.value }
  values_wo       = { write-only = local.value }
  prune           = "always"
}

resource "holdfast_ssm_parameter" "insecure" {
  name           = "/app/insecure"
  insecure_value = local.value
  tier           = "Advanced"
  delete_at      = "2099-01-01T00:00:00Z"
}

resource "holdfast_ssm_parameter_label" "live" {
  name    = holdfast_ssm_parameter.insecure.name
  label   = "live"
  version = holdfast_ssm_parameter.insecure.version
}

resource "holdfast_secret_set" "tainted" {
  location = "ssm:/app/tainted-set"
  values   = { plain = local.value }
}
