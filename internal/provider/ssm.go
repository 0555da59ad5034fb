package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

var ssmParameter = &kind{
	name:        "ssm_parameter",
	description: "A parameter in AWS Systems Manager Parameter Store. AWS adds a version for a change to any argument of its own, tags apart; the value stays as it is.",
	store:       store.SSM,
	rules:       ssm.Rules,
	block:       "aws",

	nameHelp: "The parameter's name, such as `/app/prod/db`. `/a` and `a` are the same parameter.",
	scope:    awsRegion,
	settings: map[store.Attr]setting{
		ssm.Type: {help: "`SecureString`, `String` or `StringList`. Without it, a new parameter is a `SecureString`, or a `String` with `insecure_value`; " +
			"an existing one keeps its type, except across a switch to or from `insecure_value`."},
		store.Description:  {help: "A description, of up to 1,024 characters."},
		store.KeyID:        {help: "The KMS key of a `SecureString`: an ID, ARN or alias. Removing it returns to `alias/aws/ssm`."},
		ssm.Tier:           {help: "`Standard` (4,096 characters), `Advanced` (8,192, and policies; AWS charges for it) or `Intelligent-Tiering`. A parameter cannot leave `Advanced`."},
		ssm.DataType:       {help: "The kind of value that AWS checks for, such as `json` or `aws:ec2:image`. Removing it returns to `text`."},
		ssm.AllowedPattern: {help: "A Java regular expression that every value must match."},
		ssm.DeleteAt:       {help: "An RFC 3339 time at which **AWS deletes the parameter**, with its history. Needs the `Advanced` tier."},
		ssm.NotifyBefore:   {help: "How long before `delete_at` AWS sends an EventBridge event, in whole hours or days, such as `\"15d\"`."},
		ssm.NotifyUnchangedAfter: {help: "After how long without a change AWS sends an EventBridge event, in whole hours or days. " +
			"Needs the `Advanced` tier."},
	},

	idAttribute: "arn",
	computed: map[string]schema.Attribute{
		"id":      computedString("The parameter's name."),
		"arn":     computedString("The parameter's ARN."),
		"version": schema.Int64Attribute{Computed: true, MarkdownDescription: "The current version."},
	},
	identify: func(_ object, secret identity) object {
		return object{"id": secret.name, "arn": secret.id, "version": secret.number()}
	},

	predecessor: awsParameter,
	lookup:      parameterLookup,
}
