package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
)

type keyVaults struct {
	settings  Azure
	dev       *devenv.Connection
	transport policy.Transporter // the SDK's own when nil
	options   keyvault.Options   // once signed in
}

func (*keyVaults) rules() *store.Rules { return keyvault.Rules }

func (k *keyVaults) resolve(_ context.Context, vault string) (string, error) {
	environment, err := k.settings.cloud()
	if err != nil {
		return "", err
	}
	return environment.Host(vault)
}

func (k *keyVaults) open(_ context.Context, host string) (store.Store, error) {
	if k.options.Credential == nil {
		options, err := k.signIn()
		if err != nil {
			return nil, err
		}
		k.options = options
	}
	return keyvault.New(host, k.options)
}

func (k *keyVaults) signIn() (keyvault.Options, error) {
	if k.dev != nil {
		return devSignIn(k.dev.Azure)
	}
	environment, err := k.settings.cloud()
	if err != nil {
		return keyvault.Options{}, err
	}
	authority := cmp.Or(os.Getenv("AZURE_AUTHORITY_HOST"), environment.SignIn.ActiveDirectoryAuthorityHost)
	signIn, err := url.Parse(authority)
	if err != nil {
		return keyvault.Options{}, fmt.Errorf("AZURE_AUTHORITY_HOST: %w", err)
	}
	credential, err := k.settings.signIn(azcore.ClientOptions{Transport: k.transport, Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: authority}})
	return keyvault.Options{Credential: credential, Transport: k.transport, Witness: signIn.Hostname()}, err
}

// devSignIn dials the dev server whatever the vault, so that URLs in state keep their real form and
// none of them can reach Azure.
func devSignIn(dev devenv.Azure) (keyvault.Options, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(dev.CA))
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots, ServerName: "localhost"},
		MaxIdleConnsPerHost: 16,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(dev.Endpoint, "https://"))
		},
	}}
	credential, err := azidentity.NewClientSecretCredential(dev.TenantID, dev.ClientID, dev.ClientSecret, &azidentity.ClientSecretCredentialOptions{
		ClientOptions: azcore.ClientOptions{Transport: client, Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: dev.Endpoint}},
	})
	return keyvault.Options{Credential: credential, Transport: client, Witness: "localhost"}, err
}
