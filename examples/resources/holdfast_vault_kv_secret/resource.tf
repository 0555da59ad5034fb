variable "db_password" {
  type      = string
  ephemeral = true
}

resource "holdfast_vault_kv_secret" "db" {
  mount    = "secret"
  name     = "app/prod/db"
  value_wo = jsonencode({ username = "shop", password = var.db_password })
  tags     = { team = "shop" }
}
