package ssm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var parameterLookup = driver.Lookup{
	Noun: "a parameter from AWS Systems Manager Parameter Store, with one call that needs only `ssm:GetParameter`",
	Attributes: map[string]driver.Attribute{
		"name": {Type: types.StringType, Mode: driver.InputOrResult, Help: "The parameter's name or ARN, which may end in `:VERSION` or `:LABEL`. " +
			"Public parameters are under `/aws/service/`, and one that another account shares needs its ARN."},
		"arn":             {Type: types.StringType, Mode: driver.InputOrResult, Help: "The parameter's ARN, in place of `name`."},
		"version":         {Type: types.Int64Type, Mode: driver.InputOrResult, Help: "The version to read, if not the current one."},
		"label":           {Type: types.StringType, Mode: driver.Input, Help: "The label of the version to read.", Check: CheckLabel},
		"with_decryption": {Type: types.BoolType, Mode: driver.Input, Help: "Set to `false` to get a `SecureString` as ciphertext."},
		"id":              {Type: types.StringType, Mode: driver.Result, Help: "The parameter's name."},
		"type":            {Type: types.StringType, Mode: driver.Result, Help: "`SecureString`, `String` or `StringList`."},
		"data_type":       {Type: types.StringType, Mode: driver.Result, Help: "The parameter's data type, such as `text`."},
		"insecure_value":  {Type: types.StringType, Mode: driver.Result, Help: "The value, not marked as sensitive. Null for a `SecureString`, and when `default` is used."},
	},
	Check: func(args tf.Object) error {
		if len(args.Given("name", "arn")) == 0 {
			return errors.New("nothing says which parameter to read: set name or arn")
		}
		return errors.Join(args.AtMostOne("name", "arn"), args.AtMostOne("version", "label"))
	},
	Query:   parameterQuery,
	Results: parameterResults,
}

var parameterSelector = regexp.MustCompile(`^((?:arn:.*?:parameter)?[^:]+)(?::(\d+)|:([^:]+))?$`)

func parameterQuery(args tf.Object) (store.Address, store.Query, error) {
	address := store.Address{Kind: Kind, Scope: args.Text("region")}
	given := cmp.Or(args.Text("name"), args.Text("arn"))
	parts := parameterSelector.FindStringSubmatch(given)
	if parts == nil || args.Has("arn") && !strings.HasPrefix(given, "arn:") {
		return address, store.Query{}, fmt.Errorf("%q is not a parameter's name or ARN", given)
	}
	if parts[2]+parts[3] != "" && len(args.Given("version", "label")) > 0 {
		return address, store.Query{}, fmt.Errorf("%q already selects a version: remove its last part, or the version or label", given)
	}
	// An ARN goes to AWS whole, since it may be another account's.
	query := store.Query{Name: parts[1], Version: cmp.Or(parts[2], args.Text("version")), Label: cmp.Or(parts[3], args.Text("label")), Parts: store.WithValue}
	if args.Text("with_decryption") == "false" {
		query.Parts = store.WithStoredValue
	}
	address, err := amazon.LookupAddress(Kind, query.Name, address.Scope)
	return address, query, err
}

func parameterResults(secret store.Secret) tf.Object {
	results := tf.Object{"name": types.StringValue(secret.Name), "type": tf.StringOrNull(secret.Attrs[Type]), "data_type": tf.StringOrNull(secret.Attrs[DataType])}
	if !Rules.Encrypted(secret.Attrs) {
		results["insecure_value"] = types.StringValue(secret.Value.Reveal())
	}
	return results
}
