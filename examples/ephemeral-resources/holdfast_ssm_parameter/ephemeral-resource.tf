resource "holdfast_ssm_parameter" "db_password" {
  name     = "/app/prod/db/password"
  generate = {}
}

# The version makes the read wait for the write.
ephemeral "holdfast_ssm_parameter" "db_password" {
  name    = holdfast_ssm_parameter.db_password.name
  version = holdfast_ssm_parameter.db_password.version
}

resource "holdfast_ssm_parameter" "standby" {
  name     = "/app/prod/db/password"
  region   = "eu-west-1"
  value_wo = ephemeral.holdfast_ssm_parameter.db_password.value
}
