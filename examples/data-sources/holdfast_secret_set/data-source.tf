data "holdfast_secret_set" "app" {
  location = "ssm:/app/prod"
}

output "keys" {
  value = keys(data.holdfast_secret_set.app.versions)
}
