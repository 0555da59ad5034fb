list "holdfast_ssm_parameter" "app" {
  provider = holdfast

  config {
    location = "ssm:/app/prod"
  }
}
