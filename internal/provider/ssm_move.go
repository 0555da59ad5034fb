package provider

import (
	"cmp"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

// awsParameter's state has key_id, tier, data_type and region whether or not they were configured.
var awsParameter = predecessor{provider: "aws", resource: "aws_ssm_parameter", read: func(old object) (inheritance, error) {
	arn, place, err := awsOrigin(store.SSM, old)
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
	return inheritance{
		args:    old.only("type", "description", "allowed_pattern", "tags", value).with(object{"name": stringOrNull(arn.Name)}),
		address: arn.Address, place: place, id: old.text("arn"), version: cmp.Or(old.text("version"), "1"),
	}, err
}}
