terraform {
  required_providers {
    holdfast = { source = "holdfast.internal/holdfast/holdfast" }
  }
}

provider "holdfast" {
  default_tags = { team = "payments" }

  aws {
    region = "eu-west-1"
  }
}

resource "holdfast_ssm_parameter" "log_level" {
  name           = "/app/prod/log-level"
  insecure_value = "info"
}
