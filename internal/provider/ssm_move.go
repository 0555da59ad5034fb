package provider

import (
	"cmp"
	"errors"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

// awsParameter's state has key_id, tier, data_type and region whether or not they were configured.
var awsParameter = predecessor{provider: "aws", resource: "aws_ssm_parameter", read: func(old object) (inheritance, error) {
	arn, err := store.ParseReference(old.text("arn"))
	if err != nil || arn.Kind != store.SSM {
		return inheritance{}, errors.New("its state has no ARN to say where it is\nRun `apply -refresh-only` with the old configuration first")
	}
	// After an import by ARN, that is the name in state.
	if ssm.Rules.CheckName(old.text("name")) == nil {
		arn.Name = old.text("name")
	}
	value := "value"
	switch {
	case old.text("has_value_wo") == "true" || old.number("value_wo_version") > 0:
		value = "value_wo_version"
	case old.set("insecure_value") && !ssm.Rules.Encrypted(store.Attrs{ssm.Type: old.text("type")}):
		value = "insecure_value"
	}
	place, err := awsPlace(arn.Account)
	return inheritance{
		args:    old.only("type", "description", "allowed_pattern", "tags", value).with(object{"name": stringOrNull(arn.Name)}),
		address: arn.Address, place: place, id: old.text("arn"), version: cmp.Or(old.text("version"), "1"),
	}, err
}}

// awsPlace takes state for the dev server's if this run is under one. The check of the account then
// catches state that is not.
func awsPlace(account string) (lifecycle.Place, error) {
	dev, err := devenv.Current()
	return lifecycle.Place{Account: account, Dev: dev != nil && account != ""}, err
}
