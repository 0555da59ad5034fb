data "holdfast_vault_kv_secret" "settings" {
  mount   = "secret"
  name    = "app/prod/settings"
  default = jsonencode({ pool_size = 10 })
}

output "pool_size" {
  value = nonsensitive(jsondecode(data.holdfast_vault_kv_secret.settings.value).pool_size)
}
