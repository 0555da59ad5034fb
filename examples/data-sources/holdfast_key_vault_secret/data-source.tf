data "holdfast_key_vault_secret" "endpoint" {
  key_vault = "my-vault"
  name      = "partner-endpoint"
  default   = "https://sandbox.example.com"
}

output "endpoint_is_set" {
  value = data.holdfast_key_vault_secret.endpoint.exists
}
