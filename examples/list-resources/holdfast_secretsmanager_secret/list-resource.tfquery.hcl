list "holdfast_secretsmanager_secret" "app" {
  provider = holdfast

  config {
    location = "secretsmanager:app/prod"
  }
}
