resource "holdfast_vault_kv_secret" "theirs" {
  for_each   = toset(["adopted", "tainted-guest"])
  mount      = "secret"
  name       = "app/${each.key}"
  value      = jsonencode({ value = "theirs" })
  on_destroy = "keep"
}
