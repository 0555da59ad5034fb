ephemeral "holdfast_ssm_parameter" "pasted" {
  name = "/app/deploy-key"
}

resource "holdfast_key_vault_secret" "repaired" {
  key_vault = "my-vault"
  name      = "deploy-key"
  value_wo  = provider::holdfast::repair_pem(ephemeral.holdfast_ssm_parameter.pasted.value)
}
