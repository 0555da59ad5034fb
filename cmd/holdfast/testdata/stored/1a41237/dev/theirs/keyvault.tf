resource "holdfast_key_vault_secret" "theirs" {
  for_each   = toset(["adopted", "tainted-guest"])
  key_vault  = "my-vault"
  name       = each.key
  value      = "theirs"
  on_destroy = "keep"
}
