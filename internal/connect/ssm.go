package connect

import (
	"context"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
)

type parameterStores struct{ *awsSessions }

func (parameterStores) rules() *store.Rules { return ssm.Rules }

func (p parameterStores) open(ctx context.Context, region string) (store.Store, error) {
	config, identity, err := p.in(ctx, region)
	if err != nil {
		return nil, err
	}
	return ssm.New(config, identity), nil
}
