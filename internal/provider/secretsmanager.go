package provider

import (
	"encoding/base64"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/secretsmanager"
)

var secretsManagerSecret = &kind{
	name: "secretsmanager_secret",
	description: "A secret in AWS Secrets Manager, with its value, which is the `AWSCURRENT` version. Rotation, replicas and the resource policy are left as found. " +
		"See [Secrets Manager](../guides/secrets-manager.md).",
	store: store.SecretsManager,
	rules: secretsmanager.Rules,
	block: "aws",

	nameHelp: "The secret's name, such as `app/prod/db`.",
	scope:    awsRegion,
	settings: map[store.Attr]setting{
		store.Description:             {help: "A description, of up to 2,048 characters."},
		store.KeyID:                   {argument: "kms_key_id", help: "The KMS key: an ID, ARN or alias. Removing it returns to `alias/aws/secretsmanager`."},
		secretsmanager.RecoveryWindow: {kind: types.Int64Type, help: "For how many days a destroyed secret can be restored: 7 to 30, and 30 by default. Apply a change here before the destroy."},
	},

	idAttribute: "arn",
	computed: map[string]schema.Attribute{
		"id":      computedString("The secret's ARN."),
		"arn":     computedString("The secret's ARN."),
		"version": computedString("The ID of the current version. Empty while there is none."),
	},
	identify: func(_ object, secret identity) object {
		return object{"id": secret.id, "arn": secret.id, "version": secret.version}
	},

	predecessor: awsSecret,
	lookup: lookup{
		noun: "a secret from AWS Secrets Manager, with one call that needs only `secretsmanager:GetSecretValue`",
		fields: map[string]field{
			"name":         {types.StringType, required, "The secret's name or full ARN. One in another account needs its ARN.", nil},
			"version":      {types.StringType, either, "The ID of the version to read, if not the current one.", nil},
			"label":        {types.StringType, input, "The staging label of the version to read, such as `AWSPREVIOUS`.", nil},
			"id":           {types.StringType, result, "The secret's ARN.", nil},
			"arn":          {types.StringType, result, "The secret's ARN.", nil},
			"value_base64": {types.StringType, mode{computed: true, sensitive: true}, "A binary secret's bytes, and null for any other. `value` is null unless they are UTF-8.", nil},
		},
		check: func(args object) error { return args.atMostOne("version", "label") },
		query: func(args object) (store.Address, store.Query, error) {
			address, err := awsAddress(store.SecretsManager, args.text("name"), args.text("region"))
			return address, store.Query{Name: args.text("name"), Version: args.text("version"), Label: args.text("label"), Parts: store.WithValue}, err
		},
		results: func(secret store.Secret) object {
			if !secret.Value.Binary() {
				return nil
			}
			return object{"value_base64": types.StringValue(base64.StdEncoding.EncodeToString([]byte(secret.Value.Reveal())))}
		},
	},
}

// awsSecret has no value: that is in aws_secretsmanager_secret_version, which cannot move to the same address.
var awsSecret = predecessor{
	provider: "aws", resource: "aws_secretsmanager_secret",
	otherwise: "Move the secret, whose destroy would schedule its deletion, and forget its version with a `removed` block that has destroy = false",
	read: func(old object) (inheritance, error) {
		arn, place, err := awsOrigin(store.SecretsManager, old)
		args := old.only("description", "kms_key_id", "tags").with(object{"name": types.StringValue(arn.Name)})
		// The default of 30 is in state whether or not it was configured, and 0 is on_destroy = "purge".
		if days := old.number("recovery_window_in_days"); days >= 7 && days < 30 {
			args["recovery_window_in_days"] = old["recovery_window_in_days"]
		}
		return inheritance{args: args, address: arn.Address, place: place, id: old.text("arn")}, err
	},
}
