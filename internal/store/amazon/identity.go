// Package amazon is what the drivers for AWS's services share: whose credentials they have, and how
// calls are retried and their failures read.
package amazon

import (
	"context"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Identity is whoever some credentials belong to. The stores that use them share one.
type Identity struct {
	way string
	sts *sts.Client

	mu      sync.Mutex
	account string
}

// NewIdentity returns the identity of config's credentials. For errors, way says where they came from.
func NewIdentity(config aws.Config, way string) *Identity {
	config.Retryer = Retryer
	return &Identity{way: way, sts: sts.NewFromConfig(config)}
}

// Account returns the account's ID, for which it asks once.
func (i *Identity) Account(ctx context.Context) (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.account != "" {
		return i.account, nil
	}
	err := store.Retry(ctx, func() error {
		caller, err := i.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return (&Service{Identity: i}).Call("sts:GetCallerIdentity", "").classify(err)
		}
		i.account = aws.ToString(caller.Account)
		return nil
	})
	return i.account, err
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
