package connect

import (
	"context"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/secretsmanager"
)

type secretsManagers struct{ *awsSessions }

func (secretsManagers) rules() *store.Rules { return secretsmanager.Rules }

func (m secretsManagers) open(ctx context.Context, region string) (store.Store, error) {
	config, identity, err := m.in(ctx, region)
	if err != nil {
		return nil, err
	}
	return secretsmanager.New(config, identity), nil
}
