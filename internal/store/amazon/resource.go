package amazon

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// Region is the scope of a secret in any of AWS's stores.
var Region = driver.Scope{
	Arguments:   map[string]driver.Argument{"region": {Help: "The region, if not the provider's.", Check: CheckRegion}},
	Identifying: []string{"region"},
	HasAccounts: true,
	Read:        func(args tf.Object) (string, error) { return args.Text("region"), nil },
	Identify:    func(region string) tf.Object { return tf.Object{"region": types.StringValue(region)} },
	Imported: func(id string, address store.Address) tf.Object {
		if parsed, _ := store.ParseAddress(id); parsed.Scope == "" {
			return nil
		}
		return tf.Object{"region": types.StringValue(address.Scope)}
	},
}

// LookupAddress locates what a lookup gives by name or by ARN.
func LookupAddress(kind store.Kind, name, region string) (store.Address, error) {
	if !strings.HasPrefix(name, "arn:") {
		return store.Address{Kind: kind, Scope: region, Name: name}, nil
	}
	parsed, err := store.ParseAddress(name)
	switch {
	case err != nil:
	case parsed.Kind != kind:
		err = fmt.Errorf("%s is in another kind of store", name)
	case cmp.Or(region, parsed.Scope) != parsed.Scope:
		err = fmt.Errorf("the ARN is in %s and region is %s: remove region", parsed.Scope, region)
	}
	return parsed.Address, err
}

// MovedFrom reads a secret's address from hashicorp/aws state. If this run uses the dev server, it assumes that the
// state does too. The account check later catches state from real AWS.
func MovedFrom(kind store.Kind, old tf.Object) (_ store.ParsedAddress, onDev bool, _ error) {
	arn, err := store.ParseAddress(old.Text("arn"))
	if err != nil || arn.Kind != kind {
		return arn, false, errors.New("its state has no ARN to say where it is\nRun `apply -refresh-only` with the old configuration first")
	}
	dev, err := devenv.Current()
	return arn, dev != nil && arn.Account != "", err
}
