resource "holdfast_secret_set" "app" {
  location  = "ssm:/app/prod"
  values_wo = { api-key = "example" }
}

# The versions make the read wait for the write.
ephemeral "holdfast_secret_set" "app" {
  location = holdfast_secret_set.app.location
  versions = holdfast_secret_set.app.versions
}

resource "holdfast_secret_set" "standby" {
  location  = "keyvault:my-vault/app-"
  values_wo = ephemeral.holdfast_secret_set.app.values
}
