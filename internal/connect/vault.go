package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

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

func (v Vault) address() setting {
	address := cmp.Or(argument("address", v.Address), variable("VAULT_AGENT_ADDR", "VAULT_ADDR", "BAO_ADDR"))
	return setting{savedText(address.value), address.from}
}

// variable returns VAULT_NAME or BAO_NAME. OpenBao's variables are for the server at BAO_ADDR: they come
// first there, and never go to another.
func (v Vault) variable(name string) setting {
	switch strings.TrimSuffix(savedText(os.Getenv("BAO_ADDR")), "/") {
	case "":
		return variable("VAULT_"+name, "BAO_"+name)
	case strings.TrimSuffix(v.address().value, "/"):
		return variable("BAO_"+name, "VAULT_"+name)
	}
	return variable("VAULT_" + name)
}

func (v Vault) namespace() string {
	return savedText(cmp.Or(v.Namespace, v.variable("NAMESPACE").value))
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
		if v.server, err = vaultkv.NewServer(client, v.settings.tokens(client).get); err != nil {
			return nil, err
		}
	}
	return v.server.Open(store.MountOf(scope)), nil
}

// client never falls back to Vault's default address, which could be a tunnel to anywhere.
func (v Vault) client() (*api.Client, error) {
	address := v.address()
	if !address.set() {
		return nil, errors.New("no address is set for Vault\nSet VAULT_ADDR, or address in the provider's vault block")
	}
	// The parser's error would repeat a password in it.
	if parsed, err := url.Parse(address.value); err != nil || !slices.Contains([]string{"https", "http", "unix"}, parsed.Scheme) {
		return nil, fmt.Errorf("%s is not a URL\nWrite Vault's address like https://vault.example:8200", address.from)
	}
	config := api.DefaultConfig()
	if config.Error != nil {
		return nil, fmt.Errorf("a VAULT_* variable cannot be used: %w\nCheck it. A file in VAULT_CACERT must be PEM with no byte order mark", config.Error)
	}
	config.Address, config.AgentAddress = address.value, ""
	if err := v.trust(config); err != nil {
		return nil, err
	}
	if os.Getenv(api.EnvVaultClientTimeout) == "" {
		config.HttpClient.Timeout = store.AttemptLimit
	}
	if transport, pooled := config.HttpClient.Transport.(*http.Transport); pooled {
		transport.MaxIdleConnsPerHost = 32
	}
	return api.NewClient(config)
}

// trust sets which certificate the server must show.
func (v Vault) trust(config *api.Config) (err error) {
	wanted := api.TLSConfig{TLSServerName: v.TLSServerName}
	authority := cmp.Or(argument("ca_cert_file", v.CACertFile), argument("ca_cert_dir", v.CACertDir), v.variable("CACERT"))
	if v.CACertFile == "" && v.CACertDir != "" {
		wanted.CAPath = expand(authority.value)
	} else if authority.set() {
		var certificates string
		certificates, err = readSaved(expand(authority.value))
		wanted.CACertBytes = []byte(certificates)
	}
	if err = cmp.Or(err, config.ConfigureTLS(&wanted)); err != nil {
		return fmt.Errorf("cannot read the certificates in %s: %w", authority.shown(), err)
	}
	return nil
}
