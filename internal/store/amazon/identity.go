// Package amazon is what the drivers for AWS's services share: whose credentials they have, and how
// calls are retried and their failures read.
package amazon

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Identity is whoever some credentials belong to. The stores that use them share one.
type Identity struct {
	way string
	sts *sts.Client

	account store.Lazy[string]
}

// NewIdentity returns the identity of config's credentials. For errors, way says where they came from.
func NewIdentity(config aws.Config, way string) *Identity {
	return &Identity{way: way, sts: sts.NewFromConfig(Configured(config))}
}

// Account returns the account's ID. It calls STS only once.
func (i *Identity) Account(ctx context.Context) (string, error) {
	return i.account.Get(ctx, func() (string, error) {
		service := &Service{Identity: i, Quota: func(action string) string { return action }}
		caller, err := Send(ctx, service.Call("sts:GetCallerIdentity", ""), i.sts.GetCallerIdentity, &sts.GetCallerIdentityInput{})
		if err != nil {
			return "", err
		}
		return aws.ToString(caller.Account), nil
	})
}

var partitions = map[string]string{
	"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc",
	"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
}

// Partition returns the name that ARNs give to a region's partition. Credentials work in only one.
func Partition(region string) string {
	for prefix, partition := range partitions {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}
