resource "holdfast_secretsmanager_secret" "theirs" {
  for_each   = toset(["adopted", "tainted-guest"])
  name       = "app/${each.key}"
  value      = "theirs"
  on_destroy = "keep"
}
