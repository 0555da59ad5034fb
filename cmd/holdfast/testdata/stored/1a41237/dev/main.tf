# TestStored relies on three conventions. A value with "revision-1" in it follows var.revision. A secret
# whose value is "theirs" outlives a destroy. A resource whose name begins with "tainted" is tainted.

terraform {
  required_providers {
    holdfast = { source = "holdfast.internal/holdfast/holdfast" }
  }
}

provider "holdfast" {
  default_tags = { stack = "stored" }
}

variable "revision" {
  default = 1
}

variable "seeding" {
  default = false
}

locals {
  value = "revision-${var.revision}"
}

module "theirs" {
  source = "./theirs"
  count  = var.seeding ? 1 : 0
}
