resource "holdfast_vault_kv_secret" "password" {
  mount    = "secret"
  name     = "app/prod/password"
  generate = {} # stored as {"value": "..."}
}

# With the writer's version, the read waits for the apply.
ephemeral "holdfast_vault_kv_secret" "password" {
  mount   = "secret"
  name    = holdfast_vault_kv_secret.password.name
  version = holdfast_vault_kv_secret.password.version
}

resource "holdfast_vault_kv_secret" "login" {
  mount    = "secret"
  name     = "app/prod/login"
  value_wo = jsonencode({ username = "shop", password = jsondecode(ephemeral.holdfast_vault_kv_secret.password.value).value })
}
