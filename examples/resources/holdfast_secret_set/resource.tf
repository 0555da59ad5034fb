variable "db_password" {
  type      = string
  ephemeral = true
}

resource "holdfast_secret_set" "app" {
  location        = "ssm:/app/prod"
  values_wo       = { "db/password" = var.db_password }
  insecure_values = { "db/host" = "db.example.com", log-level = "info" }
  tags            = { app = "shop" }
}
