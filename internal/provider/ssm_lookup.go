package provider

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

var parameterLookup = lookup{
	noun: "a parameter from AWS Systems Manager Parameter Store, with one call that needs only `ssm:GetParameter`",
	fields: map[string]field{
		"name": {types.StringType, either, "The parameter's name or ARN, which may end in `:VERSION` or `:LABEL`. " +
			"Public parameters are under `/aws/service/`, and one that another account shares needs its ARN.", nil},
		"arn":             {types.StringType, either, "The parameter's ARN, in place of `name`.", nil},
		"version":         {types.Int64Type, either, "The version to read, if not the current one.", nil},
		"label":           {types.StringType, input, "The label of the version to read.", ssm.CheckLabel},
		"with_decryption": {types.BoolType, input, "Set to `false` to get a `SecureString` as ciphertext.", nil},
		"id":              {types.StringType, result, "The parameter's name.", nil},
		"type":            {types.StringType, result, "`SecureString`, `String` or `StringList`.", nil},
		"data_type":       {types.StringType, result, "The parameter's data type, such as `text`.", nil},
		"insecure_value":  {types.StringType, result, "The value, not marked as sensitive. Null for a `SecureString`, and when `default` is used.", nil},
	},
	check: func(args object) error {
		if len(args.given("name", "arn")) == 0 {
			return errors.New("nothing says which parameter to read: set name or arn")
		}
		return errors.Join(args.atMostOne("name", "arn"), args.atMostOne("version", "label"))
	},
	query:   parameterQuery,
	results: parameterResults,
}

var parameterSelector = regexp.MustCompile(`^((?:arn:.*?:parameter)?[^:]+)(?::(\d+)|:([^:]+))?$`)

func parameterQuery(args object) (store.Address, store.Query, error) {
	address := store.Address{Kind: store.SSM, Scope: args.text("region")}
	given := cmp.Or(args.text("name"), args.text("arn"))
	parts := parameterSelector.FindStringSubmatch(given)
	if parts == nil || args.set("arn") && !strings.HasPrefix(given, "arn:") {
		return address, store.Query{}, fmt.Errorf("%q is not a parameter's name or ARN", given)
	}
	if parts[2]+parts[3] != "" && len(args.given("version", "label")) > 0 {
		return address, store.Query{}, fmt.Errorf("%q already selects a version: remove its last part, or the version or label", given)
	}
	// An ARN goes to AWS whole, since it may be another account's.
	query := store.Query{Name: parts[1], Version: cmp.Or(parts[2], args.text("version")), Label: cmp.Or(parts[3], args.text("label")), Parts: store.WithValue}
	if args.text("with_decryption") == "false" {
		query.Parts = store.WithStoredValue
	}
	address, err := awsAddress(store.SSM, query.Name, address.Scope)
	return address, query, err
}

func parameterResults(secret store.Secret) object {
	results := object{"name": types.StringValue(secret.Name), "type": stringOrNull(secret.Attrs[ssm.Type]), "data_type": stringOrNull(secret.Attrs[ssm.DataType])}
	if !ssm.Rules.Encrypted(secret.Attrs) {
		results["insecure_value"] = types.StringValue(secret.Value.Reveal())
	}
	return results
}
