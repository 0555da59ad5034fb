# As MOUNT/NAME, or an address such as 'vault:app/db?mount=team/kv&namespace=shop'.
terraform import holdfast_vault_kv_secret.db secret/app/prod/db
