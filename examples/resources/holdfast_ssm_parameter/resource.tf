variable "db_password" {
  type      = string
  ephemeral = true
}

# Encrypted, and in neither state nor plans.
resource "holdfast_ssm_parameter" "db_password" {
  name        = "/app/prod/db/password"
  value_wo    = var.db_password
  description = "The application's database password"
  tags        = { app = "shop" }
}

# No secret, so plans show it.
resource "holdfast_ssm_parameter" "regions" {
  name           = "/app/prod/regions"
  type           = "StringList"
  insecure_value = "eu-west-1,us-east-1"
}
