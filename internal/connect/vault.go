package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/hashicorp/vault/api"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
)

// Vault says where Vault or OpenBao is, and how to sign in to it.
type Vault struct {
	Address, Namespace                   string
	CACertFile, CACertDir, TLSServerName string

	Token, TokenFile string
	// Login is tried before either of those.
	Login *VaultLogin
}

type vaultMounts struct {
	settings Vault
	dev      bool
	server   *vaultkv.Server // once opened
}

func (*vaultMounts) rules() *store.Rules { return vaultkv.Rules }

func (v Vault) namespace() string {
	return cmp.Or(v.Namespace, variable("VAULT_NAMESPACE", "BAO_NAMESPACE").value)
}

func (v *vaultMounts) resolve(_ context.Context, scope string) (string, error) {
	mount := store.MountOf(scope)
	return mount.Within(v.settings.namespace()).Scope(), cmp.Or(mount.Check(), store.CheckMountPath(v.settings.namespace()))
}

func (v *vaultMounts) open(_ context.Context, scope string) (store.Store, error) {
	if v.dev {
		return nil, errors.New("the dev server has no Vault, and under it a real one is never touched\nRun this outside `holdfast dev`, against `vault server -dev`")
	}
	if v.server == nil {
		client, err := v.settings.client()
		if err != nil {
			return nil, err
		}
		tokens, err := v.settings.tokens(client)
		if err != nil {
			return nil, err
		}
		v.server = vaultkv.NewServer(client, tokens.get)
	}
	return v.server.Open(store.MountOf(scope)), nil
}

// client never falls back to Vault's default address, which could be a tunnel to anywhere.
func (v Vault) client() (*api.Client, error) {
	address := cmp.Or(v.Address, variable("VAULT_AGENT_ADDR", "VAULT_ADDR", "BAO_ADDR").value)
	if address == "" {
		return nil, errors.New("no address is set for Vault\nSet VAULT_ADDR, or address in the provider's vault block")
	}
	config := api.DefaultConfig()
	config.Address, config.AgentAddress = address, ""
	if config.Error == nil && v.CACertFile+v.CACertDir+v.TLSServerName != "" {
		config.Error = config.ConfigureTLS(&api.TLSConfig{CACert: v.CACertFile, CAPath: v.CACertDir, TLSServerName: v.TLSServerName})
	}
	if config.Error != nil {
		return nil, fmt.Errorf("cannot set up the connection to Vault: %w", config.Error)
	}
	if transport, pooled := config.HttpClient.Transport.(*http.Transport); pooled {
		transport.MaxIdleConnsPerHost = 32
	}
	return api.NewClient(config)
}
