list "holdfast_vault_kv_secret" "app" {
  provider = holdfast

  config {
    location = "vault:secret/app/prod"
  }
}
