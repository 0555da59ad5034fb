package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

// awsRegion is the scope of a secret in any of AWS's stores.
var awsRegion = scope{
	arguments:   map[string]argument{"region": {"The region, if not the provider's.", amazon.CheckRegion}},
	identifying: []string{"region"},
	hasAccounts: true,
	read:        func(args object) (string, error) { return args.text("region"), nil },
	identify:    func(region string) object { return object{"region": types.StringValue(region)} },
	imported: func(id string, address store.Address) object {
		if reference, _ := store.ParseReference(id); reference.Scope == "" {
			return nil
		}
		return object{"region": types.StringValue(address.Scope)}
	},
}

// awsAddress locates what a lookup gives by name or by ARN.
func awsAddress(kind store.Kind, name, region string) (store.Address, error) {
	if !strings.HasPrefix(name, "arn:") {
		return store.Address{Kind: kind, Scope: region, Name: name}, nil
	}
	reference, err := store.ParseReference(name)
	switch {
	case err != nil:
	case reference.Kind != kind:
		err = fmt.Errorf("%s is in another kind of store", name)
	case cmp.Or(region, reference.Scope) != reference.Scope:
		err = fmt.Errorf("the ARN is in %s and region is %s: remove region", reference.Scope, region)
	}
	return reference.Address, err
}

// awsOrigin says where hashicorp/aws left a secret. It takes state for the dev server's if this run is under
// one, and the check of the account then catches state that is not.
func awsOrigin(kind store.Kind, old object) (store.Reference, lifecycle.Place, error) {
	arn, err := store.ParseReference(old.text("arn"))
	if err != nil || arn.Kind != kind {
		return arn, lifecycle.Place{}, errors.New("its state has no ARN to say where it is\nRun `apply -refresh-only` with the old configuration first")
	}
	dev, err := devenv.Current()
	return arn, lifecycle.Place{Account: arn.Account, Dev: dev != nil && arn.Account != ""}, err
}
