package ssm

import (
	"cmp"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// awsParameter's state has key_id, tier, data_type and region whether or not they were configured.
var awsParameter = driver.Predecessor{Provider: "aws", Resource: "aws_ssm_parameter", Read: func(old tf.Object) (driver.Moved, error) {
	arn, dev, err := amazon.MovedFrom(Kind, old)
	// After an import by ARN, the name in state is the ARN, which is not used.
	if Rules.CheckName(old.Text("name")) == nil {
		arn.Name = old.Text("name")
	}
	value := "value"
	switch {
	case old.Text("has_value_wo") == "true" || old.Number("value_wo_version") > 0:
		value = "value_wo_version"
	case old.Has("insecure_value") && !Rules.Encrypted(store.Attrs{Type: old.Text("type")}):
		value = "insecure_value"
	}
	return driver.Moved{
		Args:    old.Only("type", "description", "allowed_pattern", "tags", value).With(tf.Object{"name": tf.StringOrNull(arn.Name)}),
		Address: arn.Address, Account: arn.Account, Dev: dev, ID: old.Text("arn"), Version: cmp.Or(old.Text("version"), "1"),
	}, err
}}
