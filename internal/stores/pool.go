package stores

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// Options say how to sign in. What they leave empty comes from the environment.
type Options struct {
	// Config is the provider's configuration, and Warnings collects the warnings about it.
	Config   tf.Object
	Warnings *diag.Diagnostics
	// Profile is the one that a command's address names.
	Profile string
	// Run is shared by the managers. If it is nil, they get one of their own.
	Run *lifecycle.Run
}

// Pool opens stores, each once.
type Pool struct {
	dev      *devenv.Connection
	run      *lifecycle.Run
	sessions map[*driver.SignIn]driver.Session

	mu     sync.Mutex
	opened map[store.Address]store.Store
}

// NewPool returns a pool. It makes no call and reads no credentials. Under the dev server it ignores the credentials in
// options.
func NewPool(options Options) (*Pool, error) {
	dev, err := devenv.Current()
	if err != nil {
		return nil, err
	}
	p := &Pool{dev: dev, run: cmp.Or(options.Run, lifecycle.NewRun(nil)), sessions: map[*driver.SignIn]driver.Session{}, opened: map[store.Address]store.Store{}}
	for _, d := range All {
		if p.sessions[d.SignIn] != nil {
			continue
		}
		own := driver.Options{Block: options.Config.Nested(d.SignIn.Block), Warnings: options.Warnings, Profile: options.Profile, Dev: dev}
		if p.sessions[d.SignIn], err = d.SignIn.Start(own); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Resolve returns the address with its region, vault or mount spelled in full.
func (p *Pool) Resolve(ctx context.Context, address store.Address) (store.Address, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := p.resolve(ctx, &address)
	return address, err
}

func (p *Pool) resolve(ctx context.Context, address *store.Address) (_ *driver.Driver, err error) {
	i := slices.IndexFunc(All, func(d *driver.Driver) bool { return d.Kind == address.Kind })
	if i < 0 {
		return nil, fmt.Errorf("this version of holdfast knows no store %q", address.Kind)
	}
	address.Scope, err = p.sessions[All[i].SignIn].Resolve(ctx, address.Scope)
	return All[i], err
}

// Manager returns the manager of the secret at address.
func (p *Pool) Manager(ctx context.Context, address store.Address) (lifecycle.Manager, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	d, err := p.resolve(ctx, &address)
	if err != nil {
		return lifecycle.Manager{}, err
	}
	key := store.Address{Kind: address.Kind, Scope: address.Scope}
	if p.opened[key] == nil {
		opened, err := d.Open(ctx, p.sessions[d.SignIn], address.Scope)
		if err != nil {
			return lifecycle.Manager{}, err
		}
		p.opened[key] = opened
	}
	return lifecycle.Manager{Store: p.opened[key], Rules: d.Rules, Address: address, Dev: p.dev != nil, Run: p.run}, nil
}
