resource "holdfast_ssm_parameter" "theirs" {
  for_each   = toset(["adopted", "tainted-guest"])
  name       = "/app/${each.key}"
  value      = "theirs"
  on_destroy = "keep"
}
