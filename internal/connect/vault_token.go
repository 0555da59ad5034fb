package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/vault/api"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
)

// VaultLogin is a call to an auth method, such as AppRole or JWT.
type VaultLogin struct {
	// Path is like auth/approle/login. Namespace is relative to the root, and defaults to the provider's.
	Path, Namespace string
	Parameters      map[string]string

	from string
}

// JWTLogin returns the login at a mount of the JWT method. What is empty comes from the environment.
func JWTLogin(mount, namespace, role, jwt string) *VaultLogin {
	return &VaultLogin{
		Path: path.Join("auth", cmp.Or(mount, "jwt"), "login"), Namespace: namespace,
		Parameters: map[string]string{"role": role, "jwt": cmp.Or(jwt, variable("TERRAFORM_VAULT_AUTH_JWT", "VAULT_JWT").value)},
	}
}

// vaultToken is a token with its limits, each zero if unknown or if there is none.
type vaultToken struct {
	Text    string `json:"client_token"`
	Seconds int    `json:"lease_duration"`
	Uses    int    `json:"num_uses"`
}

// vaultTokens keeps one way's token, and fetches another when that runs out or is rejected.
type vaultTokens struct {
	attempt
	fetch func(context.Context) (vaultToken, error)

	turn    sync.Mutex
	token   vaultToken
	fetched time.Time
	used    int
}

// tokens takes the first way of signing in that is set. It never falls through to another, which could be someone else.
func (v Vault) tokens(client *api.Client) *vaultTokens {
	t := &vaultTokens{attempt: attempt{cloud: "Vault", hint: "Sign in again, or give a token that is valid", describe: describeVault, secrets: new(secrets)}}
	token := cmp.Or(argument("token", v.Token), v.variable("TOKEN"))
	file, login := argument("auth_login_token_file", v.TokenFile), v.Login
	if login == nil && !token.set() && !file.set() {
		if login = loginInEnvironment(); login == nil {
			home, _ := os.UserHomeDir()
			file = cmp.Or(variable("TERRAFORM_VAULT_TOKEN_FILENAME"), setting{filepath.Join(home, ".vault-token"), "where `vault login` leaves it"})
			t.hint = "Run `vault login`, or set VAULT_TOKEN"
		}
	}
	switch {
	case login != nil:
		at := strings.TrimPrefix(path.Join("/", cmp.Or(login.Namespace, v.namespace()), login.Path), "/")
		t.way, t.hint = fmt.Sprintf("a login at %s (%s)", at, cmp.Or(login.from, "the provider's vault block")), "Check the role, its credentials, and where the auth method is mounted"
		t.fetch = func(ctx context.Context) (vaultToken, error) {
			return login.call(ctx, client, at, &t.attempt)
		}
	case file.set():
		t.way = "the token in " + file.shown()
		t.fetch = func(context.Context) (vaultToken, error) {
			token, err := readSaved(expand(file.value))
			return vaultToken{Text: token}, err
		}
	default:
		t.way = "the token in " + token.from
		t.fetch = func(context.Context) (vaultToken, error) { return vaultToken{Text: savedText(token.value)}, nil }
	}
	return t
}

// loginInEnvironment is for the command line, which has no provider block.
func loginInEnvironment() (login *VaultLogin) {
	mount := savedText(os.Getenv("VAULT_AUTH_MOUNT"))
	switch {
	case variable("VAULT_ROLE_ID").set():
		parameters := map[string]string{"role_id": os.Getenv("VAULT_ROLE_ID"), "secret_id": os.Getenv("VAULT_SECRET_ID")}
		login = &VaultLogin{Path: path.Join("auth", cmp.Or(mount, "approle"), "login"), Parameters: parameters, from: "VAULT_ROLE_ID"}
	case variable("VAULT_JWT").set():
		login = JWTLogin(mount, "", os.Getenv("VAULT_ROLE"), os.Getenv("VAULT_JWT"))
		login.from = "VAULT_JWT"
	}
	return login
}

func (l *VaultLogin) call(ctx context.Context, client *api.Client, at string, a *attempt) (vaultToken, error) {
	body := map[string]string{}
	for name, value := range l.Parameters {
		if body[name] = savedText(value); name != "role" {
			a.secrets.keep(savedText(value))
		}
	}
	request := client.NewRequest(http.MethodPost, "/v1/"+at)
	if err := request.SetJSONBody(body); err != nil {
		return vaultToken{}, err
	}
	response, err := client.RawRequestWithContext(ctx, request) //nolint:staticcheck // Logical drops num_uses
	if response != nil {
		defer response.Body.Close()
	}
	if broken, unanswered := errors.AsType[*url.Error](err); unanswered {
		err = &store.SignInError{Cloud: a.cloud, Way: a.way, Cause: broken.Error(), Hint: vaultkv.UnreachableHint}
	}
	var reply struct{ Auth vaultToken }
	if err == nil && (response.DecodeJSON(&reply) != nil || reply.Auth.Text == "") {
		err = errors.New("the reply holds no token")
	}
	return reply.Auth, err
}

func describeVault(err error) (cause string, passing bool) {
	refusal, answered := errors.AsType[*api.ResponseError](err)
	if !answered {
		return err.Error(), false
	}
	cause = strings.Join(strings.Fields(strings.Join(refusal.Errors, "; ")), " ")
	if refusal.RawError { // a proxy's page
		cause = http.StatusText(refusal.StatusCode)
	}
	return fmt.Sprintf("%d %s", refusal.StatusCode, cause), refusal.StatusCode == http.StatusTooManyRequests || refusal.StatusCode > http.StatusNotImplemented && !strings.Contains(cause, "sealed")
}

// get is a vaultkv.TokenSource: it returns the token for one call.
func (t *vaultTokens) get(ctx context.Context, rejected string) (string, error) {
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.token.Text == "" || t.token.Text == rejected || t.spent() {
		token, err := try(ctx, &t.attempt, func() (vaultToken, error) { return t.next(ctx, rejected) })
		if err != nil {
			return "", err
		}
		t.token, t.fetched, t.used = token, time.Now(), 0
	}
	t.used++
	return t.token.Text, nil
}

func (t *vaultTokens) spent() bool {
	life := time.Duration(t.token.Seconds) * time.Second
	return life > 0 && time.Since(t.fetched) > life/10*9 || t.token.Uses > 0 && t.used >= t.token.Uses
}

func (t *vaultTokens) next(ctx context.Context, rejected string) (vaultToken, error) {
	token, err := t.fetch(ctx)
	switch {
	case err != nil:
	case token.Text == "":
		err = errors.New("it is blank")
	case token.Text == rejected:
		err = errors.New("the token has expired or been revoked, or is not this Vault's")
	case strings.ContainsFunc(token.Text, func(r rune) bool { return r <= ' ' || r > '~' }):
		err = errors.New("the token has blanks or other characters that no token has")
	}
	return token, err
}
