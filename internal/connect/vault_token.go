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

// vaultTokens keeps one way's token, and fetches another when that runs out or is rejected.
type vaultTokens struct {
	attempt
	fetch func(context.Context) (token string, lasts time.Duration, _ error)

	turn  sync.Mutex
	token string
	until time.Time // zero if unknown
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
		t.fetch = func(ctx context.Context) (string, time.Duration, error) {
			return login.call(ctx, client, at, &t.attempt)
		}
	case file.set():
		t.way = "the token in " + file.shown()
		t.fetch = func(context.Context) (string, time.Duration, error) {
			token, err := readSaved(expand(file.value))
			return token, 0, err
		}
	default:
		t.way = "the token in " + token.from
		t.fetch = func(context.Context) (string, time.Duration, error) { return savedText(token.value), 0, nil }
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

func (l *VaultLogin) call(ctx context.Context, client *api.Client, at string, a *attempt) (string, time.Duration, error) {
	body := map[string]any{}
	for name, value := range l.Parameters {
		if body[name] = savedText(value); name != "role" {
			a.secrets.keep(savedText(value))
		}
	}
	reply, err := client.Logical().WriteWithContext(ctx, at, body)
	if broken, unanswered := errors.AsType[*url.Error](err); unanswered {
		return "", 0, &store.SignInError{Cloud: a.cloud, Way: a.way, Cause: broken.Error(), Hint: vaultkv.UnreachableHint}
	}
	if err != nil {
		return "", 0, err
	}
	if reply == nil || reply.Auth == nil || reply.Auth.ClientToken == "" {
		return "", 0, errors.New("the reply holds no token")
	}
	return reply.Auth.ClientToken, time.Duration(reply.Auth.LeaseDuration) * time.Second, nil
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

var _ vaultkv.TokenSource = new(vaultTokens).get

func (t *vaultTokens) get(ctx context.Context, rejected string) (string, error) {
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.token != "" && t.token != rejected && (t.until.IsZero() || time.Now().Before(t.until)) {
		return t.token, nil
	}
	return try(ctx, &t.attempt, func() (string, error) {
		token, lasts, err := t.fetch(ctx)
		switch {
		case err != nil:
			return "", err
		case token == "":
			return "", errors.New("it is blank")
		case token == rejected:
			return "", errors.New("the token has expired or been revoked, or is not this Vault's")
		case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
			return "", errors.New("the token has blanks or other characters that no token has")
		}
		if t.token, t.until = token, (time.Time{}); lasts > 0 {
			t.until = time.Now().Add(lasts * 9 / 10)
		}
		return token, nil
	})
}
