resource "holdfast_ssm_parameter" "image" {
  name           = "/app/prod/image"
  insecure_value = "shop:1.4.2"
}

resource "holdfast_ssm_parameter_label" "canary" {
  name    = holdfast_ssm_parameter.image.name
  label   = "canary"
  version = holdfast_ssm_parameter.image.version
}
