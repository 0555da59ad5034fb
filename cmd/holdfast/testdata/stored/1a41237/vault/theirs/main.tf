terraform {
  required_providers {
    holdfast = { source = "holdfast.internal/holdfast/holdfast" }
  }
}
