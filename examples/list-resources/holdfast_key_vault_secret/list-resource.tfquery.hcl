list "holdfast_key_vault_secret" "app" {
  provider = holdfast

  config {
    location = "keyvault:my-vault/app-"
  }
}
