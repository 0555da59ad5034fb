# A public parameter.
data "holdfast_ssm_parameter" "ami" {
  name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
}

output "ami" {
  value = data.holdfast_ssm_parameter.ami.insecure_value
}

# One that may not exist yet.
data "holdfast_ssm_parameter" "image" {
  name    = "/app/prod/image"
  default = "shop:latest"
}

output "first_deploy" {
  value = !data.holdfast_ssm_parameter.image.exists
}
