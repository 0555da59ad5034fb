// Package connect signs in to stores, or to the dev server in their place, and opens each on first use.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Settings say how to sign in. What they leave empty comes from the environment.
type Settings struct {
	AWS   AWS
	Azure Azure
	Vault Vault
	// Run is shared by the managers. If it is nil, they get one of their own.
	Run *lifecycle.Run
}

// service opens the stores of one kind. Its methods are never called concurrently.
type service interface {
	rules() *store.Rules
	// resolve gives a scope its one full spelling, and fills in the default.
	resolve(ctx context.Context, scope string) (string, error)
	open(ctx context.Context, scope string) (store.Store, error)
}

// Stores opens stores, each once.
type Stores struct {
	dev      bool
	services map[store.Kind]service
	run      *lifecycle.Run

	mu     sync.Mutex
	opened map[store.Address]store.Store
}

// New makes no call and reads no credentials. Under the dev server it ignores those in settings.
func New(settings Settings) (*Stores, error) {
	dev, err := devenv.Current()
	if err != nil {
		return nil, err
	}
	sessions := &awsSessions{settings: settings.AWS, dev: dev}
	return &Stores{
		dev:    dev != nil,
		run:    cmp.Or(settings.Run, lifecycle.NewRun(nil)),
		opened: map[store.Address]store.Store{},
		services: map[store.Kind]service{
			store.SSM:            parameterStores{sessions},
			store.SecretsManager: secretsManagers{sessions},
			store.VaultKV:        &vaultMounts{settings: settings.Vault, dev: dev != nil},
			store.KeyVault:       &keyVaults{settings: settings.Azure, dev: dev},
		},
	}, nil
}

// Resolve returns the address with its region, vault or mount spelled in full.
func (s *Stores) Resolve(ctx context.Context, address store.Address) (_ store.Address, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	service, known := s.services[address.Kind]
	if !known {
		return address, fmt.Errorf("this version of holdfast knows no store %q", address.Kind)
	}
	address.Scope, err = service.resolve(ctx, address.Scope)
	return address, err
}

// Manager returns the manager of the secret at address.
func (s *Stores) Manager(ctx context.Context, address store.Address) (lifecycle.Manager, error) {
	address, err := s.Resolve(ctx, address)
	if err != nil {
		return lifecycle.Manager{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	service, key := s.services[address.Kind], store.Address{Kind: address.Kind, Scope: address.Scope}
	if s.opened[key] == nil {
		opened, err := service.open(ctx, address.Scope)
		if err != nil {
			return lifecycle.Manager{}, err
		}
		s.opened[key] = opened
	}
	return lifecycle.Manager{Store: s.opened[key], Rules: service.rules(), Address: address, Dev: s.dev, Run: s.run}, nil
}
