package stores

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/standins"
)

// isolate replaces the user's own cloud settings with these, and moves to an empty home.
func isolate(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if prefix, _, _ := strings.Cut(name, "_"); slices.Contains([]string{"AWS", "ARM", "AZURE", "HOLDFAST", "TF", "ACTIONS", "SYSTEM", "AZURESUBSCRIPTION", "IDENTITY", "MSI", "IMDS", "VAULT", "BAO", "TERRAFORM"}, prefix) {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(home, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, "credentials"))
	t.Chdir(home)
	setenv(t, variables...)
}

func setenv(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func write(t *testing.T, path, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// asSaved returns a line as editors and shells save it.
func asSaved(line string) map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line + "\r\n")
	return map[string]string{"newline": line + "\n", "CRLF": line + "\r\n\r\n", "BOM": "\uFEFF" + line, "UTF-16": wide}
}

type (
	AWS   = amazon.Settings
	Azure = keyvault.Settings
	Vault = vaultkv.Settings

	// Settings are what the provider's blocks would give.
	Settings struct {
		AWS   AWS
		Azure Azure
		Vault Vault
	}
)

// client is a run whose every call goes to the stand-ins.
type client struct {
	*standins.Services
	t      *testing.T
	stores *Pool
}

func standIn(t *testing.T, variables ...string) *client {
	services := standins.Start(t)
	isolate(t, append(services.Environ(), "AWS_REGION=eu-west-1", "PATH="+t.TempDir()+":/bin")...)
	for _, variable := range variables {
		setenv(t, strings.ReplaceAll(variable, "STAND_IN", services.Proxy))
	}
	return &client{Services: services, t: t}
}

func (c *client) with(settings Settings) *client {
	var err error
	if c.stores, err = NewPool(Options{}); err != nil {
		c.t.Fatal(err)
	}
	c.stores.sessions[amazon.SignIn] = amazon.NewSession(settings.AWS, c.stores.dev)
	c.stores.sessions[keyvault.SignIn] = keyvault.NewSession(settings.Azure, c.stores.dev, c.Client())
	c.stores.sessions[vaultkv.SignIn] = vaultkv.NewSession(settings.Vault, c.stores.dev != nil)
	return c
}

var (
	parameter = store.Address{Kind: ssm.Kind, Name: "db"}
	secret    = store.Address{Kind: keyvault.Kind, Scope: "my-vault", Name: "db"}
)

func (c *client) read(address store.Address) (string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	manager, err := c.stores.Manager(ctx, address)
	if err != nil {
		return "", err
	}
	found, err := manager.Store.Read(ctx, store.Query{Name: address.Name, Parts: store.WithValue})
	return found.Value.Reveal(), err
}

// is checks whom the store takes the client for.
func (c *client) is(address store.Address, want string) {
	c.t.Helper()
	if who, err := c.read(address); who != want {
		c.t.Errorf("signed in as %q, want %q: %v", who, want, err)
	}
}

// fails checks what an error says, and what holds for every failure to sign in.
func (c *client) fails(address store.Address, phrases ...string) {
	c.t.Helper()
	who, err := c.read(address)
	if err == nil {
		c.t.Fatalf("signed in as %q", who)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			c.t.Errorf("no %q in: %v", phrase, err)
		}
	}
	for _, phrase := range []string{"timed out", wrong, standins.SecretKey, standins.ClientSecret, standins.FederatedToken, standins.PipelineBearer, standins.SSOToken} {
		if strings.Contains(err.Error(), phrase) {
			c.t.Errorf("%q is in: %v", phrase, err)
		}
	}
	for _, kind := range []error{store.ErrDenied, store.ErrNotFound, store.ErrNoStore} {
		if errors.Is(err, kind) {
			c.t.Errorf("it passes for %q: %v", kind, err)
		}
	}
}

// wrong is a secret that nothing accepts.
const wrong = "Xv2Tn8Bq4Jw6Md0S"

func (c *client) asked(op string, times int) []standins.Request {
	c.t.Helper()
	requests := c.Requests(op)
	if len(requests) != times {
		c.t.Fatalf("%s was asked for %d times, want %d", op, len(requests), times)
	}
	return requests
}

func TestDevServerStandsInForEverySignIn(t *testing.T) {
	dev := cloud.Start(t)
	dev.SSM("us-west-2").Put("db", "dev")
	dev.Vault("my-vault").Put("db", "dev")
	c := standIn(t, "HOLDFAST_DEV="+dev.File, "AWS_ENDPOINT_URL_SSM=STAND_IN", "ARM_USE_MSI=maybe")
	c.with(Settings{
		AWS: AWS{
			Region: "us-west-2", Profile: "missing", Roles: []amazon.Role{role("deploy")}, WebIdentity: &amazon.WebIdentity{TokenFile: "missing"},
			AllowedAccounts: []string{"222222222222"}, ForbiddenAccounts: []string{"000000000000"},
			Network: amazon.Network{Endpoints: amazon.Endpoints{SSM: c.Proxy, STS: c.Proxy}, FIPS: true, CABundle: "missing", HTTPProxy: &c.Proxy},
		},
		Azure: Azure{keyvault.ClientSecretFile: "missing", keyvault.UseOIDC: "true"},
	})
	c.is(parameter, "dev")
	c.is(secret, "dev")
	if resolved, _ := c.with(Settings{Azure: Azure{keyvault.Environment: "china"}}).stores.Resolve(t.Context(), secret); resolved.Scope != "my-vault.vault.azure.cn" {
		t.Errorf("the vault is %s", resolved.Scope)
	}
	c.is(secret, "dev")
	if requests := c.Requests(); len(requests) > 0 {
		t.Errorf("calls left the dev server: %v", requests)
	}

	setenv(t, "HOLDFAST_DEV="+dev.File+".gone")
	if _, err := NewPool(Options{}); err == nil || !strings.Contains(err.Error(), "names no running dev server") {
		t.Errorf("got %v", err)
	}
}
