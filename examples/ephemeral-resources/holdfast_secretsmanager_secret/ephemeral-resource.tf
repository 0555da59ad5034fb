resource "holdfast_secretsmanager_secret" "db" {
  name     = "app/prod/db"
  generate = {}
}

# With the writer's version, the read waits for the apply.
ephemeral "holdfast_secretsmanager_secret" "db" {
  name    = holdfast_secretsmanager_secret.db.name
  version = holdfast_secretsmanager_secret.db.version
}

resource "holdfast_ssm_parameter" "copy" {
  name     = "/app/prod/db"
  value_wo = ephemeral.holdfast_secretsmanager_secret.db.value
}
