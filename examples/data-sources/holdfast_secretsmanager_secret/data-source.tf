data "holdfast_secretsmanager_secret" "previous" {
  name    = "app/prod/api-key"
  label   = "AWSPREVIOUS"
  default = "none"
}

output "has_been_rotated" {
  value = data.holdfast_secretsmanager_secret.previous.exists
}
