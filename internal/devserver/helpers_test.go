package devserver_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
)

const vaultURL = "https://my-vault.vault.azure.net"

func start(t testing.TB, options devserver.Options) *devserver.Server {
	t.Helper()
	server, err := devserver.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { equal(t, server.Close(), nil) })
	return server
}

func connect(t *testing.T) devenv.Connection {
	t.Helper()
	return start(t, devserver.Options{}).Connection()
}

func awsConfig(c devenv.AWS, region string) aws.Config {
	return aws.Config{
		Region:           region,
		BaseEndpoint:     &c.Endpoint,
		Credentials:      credentials.NewStaticCredentialsProvider(c.AccessKeyID, c.SecretAccessKey, ""),
		RetryMaxAttempts: 1,
	}
}

func ssmClient(c devenv.Connection) *ssm.Client {
	return ssm.NewFromConfig(awsConfig(c.AWS, "us-east-1"))
}

// azureHTTP dials the dev server whatever the URL says, so that nothing can reach another host.
func azureHTTP(c devenv.Azure) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.CA))
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "localhost", MinVersion: tls.VersionTLS12},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(c.Endpoint, "https://"))
		},
	}}
}

func azureOptions(c devenv.Azure) azcore.ClientOptions {
	return azcore.ClientOptions{
		Cloud:     cloud.Configuration{ActiveDirectoryAuthorityHost: c.Endpoint},
		Transport: azureHTTP(c),
		Retry:     policy.RetryOptions{MaxRetries: -1},
	}
}

func azureCredential(c devenv.Azure) azcore.TokenCredential {
	return must(azidentity.NewClientSecretCredential(c.TenantID, c.ClientID, c.ClientSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: azureOptions(c)}))
}

func vaultClient(c devenv.Connection, url string) *azsecrets.Client {
	return must(azsecrets.NewClient(url, azureCredential(c.Azure), &azsecrets.ClientOptions{ClientOptions: azureOptions(c.Azure)}))
}

// must is for calls that set a test's scene.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

// awsCode is the error's code, or empty for success.
func awsCode[T any](_ T, err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func failsWith(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the condition never held")
		}
	}
}
