package provider

import (
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

var ssmParameter = &kind{
	name:        "ssm_parameter",
	description: "A parameter in AWS Systems Manager Parameter Store. AWS adds a version for a change to any argument of its own, tags apart; the value stays as it is.",
	store:       store.SSM,
	rules:       ssm.Rules,

	nameHelp:    "The parameter's name, such as `/app/prod/db`. `/a` and `a` are the same parameter.",
	scope:       map[string]argument{"region": {"The region, if not the provider's.", ssm.CheckRegion}},
	scopeOf:     func(args object) (string, error) { return args.text("region"), nil },
	scopeName:   "region",
	hasAccounts: true,
	settings: map[store.Attr]string{
		ssm.Type: "`SecureString`, `String` or `StringList`. Without it, a new parameter is a `SecureString`, or a `String` with `insecure_value`; " +
			"an existing one keeps its type, except across a switch to or from `insecure_value`.",
		store.Description:  "A description, of up to 1,024 characters.",
		ssm.KeyID:          "The KMS key of a `SecureString`: an ID, ARN or alias. Removing it returns to `alias/aws/ssm`.",
		ssm.Tier:           "`Standard` (4,096 characters), `Advanced` (8,192, and policies; AWS charges for it) or `Intelligent-Tiering`. A parameter cannot leave `Advanced`.",
		ssm.DataType:       "The kind of value that AWS checks for, such as `json` or `aws:ec2:image`. Removing it returns to `text`.",
		ssm.AllowedPattern: "A Java regular expression that every value must match.",
		ssm.DeleteAt:       "An RFC 3339 time at which **AWS deletes the parameter**, with its history. Needs the `Advanced` tier.",
		ssm.NotifyBefore:   "How long before `delete_at` AWS sends an EventBridge event, in whole hours or days, such as `\"15d\"`.",
		ssm.NotifyUnchangedAfter: "After how long without a change AWS sends an EventBridge event, in whole hours or days. " +
			"Needs the `Advanced` tier.",
	},

	idAttribute: "arn",
	computed: map[string]schema.Attribute{
		"id":      computedString("The parameter's name."),
		"arn":     computedString("The parameter's ARN."),
		"version": schema.Int64Attribute{Computed: true, MarkdownDescription: "The current version."},
	},
	identify: func(_ object, secret identity) object {
		version := types.Int64Unknown()
		if number, err := strconv.ParseInt(secret.version.ValueString(), 10, 64); err == nil {
			version = types.Int64Value(number)
		}
		return object{"id": secret.name, "arn": secret.id, "version": version}
	},

	importID: func(name string) string { return "ssm:" + name },
	imported: func(id string, address store.Address) object {
		if reference, _ := store.ParseReference(id); reference.Scope == "" {
			return nil
		}
		return object{"region": types.StringValue(address.Scope)}
	},
	predecessor: awsParameter,
	lookup:      parameterLookup,
}
