package ssm

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var resource = driver.Resource{
	Name:        "ssm_parameter",
	Description: "A parameter in AWS Systems Manager Parameter Store. AWS adds a version for a change to any argument of its own, tags apart; the value stays as it is.",

	NameHelp: "The parameter's name, such as `/app/prod/db`. `/a` and `a` are the same parameter.",
	Scope:    amazon.Region,
	Settings: map[store.Attr]driver.Setting{
		Type: {Help: "`SecureString`, `String` or `StringList`. Without it, a new parameter is a `SecureString`, or a `String` with `insecure_value`; " +
			"an existing one keeps its type, except across a switch to or from `insecure_value`."},
		store.Description: {Help: "A description, of up to 1,024 characters."},
		store.KeyID:       {Help: "The KMS key of a `SecureString`: an ID, ARN or alias. Removing it returns to `alias/aws/ssm`.", SetHelp: "the KMS key of the encrypted values."},
		Tier:              {Help: "`Standard` (4,096 characters), `Advanced` (8,192, and policies; AWS charges for it) or `Intelligent-Tiering`. A parameter cannot leave `Advanced`.", SetHelp: "the tier of every parameter."},
		DataType:          {Help: "The kind of value that AWS checks for, such as `json` or `aws:ec2:image`. Removing it returns to `text`."},
		AllowedPattern:    {Help: "A Java regular expression that every value must match."},
		DeleteAt:          {Help: "An RFC 3339 time at which **AWS deletes the parameter**, with its history. Needs the `Advanced` tier."},
		NotifyBefore:      {Help: "How long before `delete_at` AWS sends an EventBridge event, in whole hours or days, such as `\"15d\"`."},
		NotifyUnchangedAfter: {Help: "After how long without a change AWS sends an EventBridge event, in whole hours or days. " +
			"Needs the `Advanced` tier."},
	},

	IDAttribute: "arn",
	Computed: map[string]schema.Attribute{
		"id":      tf.ComputedString("The parameter's name."),
		"arn":     tf.ComputedString("The parameter's ARN."),
		"version": schema.Int64Attribute{Computed: true, MarkdownDescription: "The current version."},
	},
	Identify: func(_ tf.Object, secret driver.Identity) tf.Object {
		return tf.Object{"id": secret.Name, "arn": secret.ID, "version": secret.Number()}
	},

	Predecessor: awsParameter,
	Lookup:      parameterLookup,
}
