# By name, full ARN or address.
terraform import holdfast_secretsmanager_secret.db app/prod/db
