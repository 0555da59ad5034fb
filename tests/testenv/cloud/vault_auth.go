package cloud

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/hashicorp/vault/api"
)

// Allow writes a policy.
func (e Engine) Allow(policy, rules string) {
	e.t.Helper()
	must(e.Logical().Write("sys/policies/acl/"+policy, map[string]any{"policy": rules}))(e.t)
}

// IssueToken returns a token that has only this policy.
func (e Engine) IssueToken(policy string) string {
	e.t.Helper()
	return must(e.Auth().Token().Create(&api.TokenCreateRequest{Policies: []string{policy}, NoDefaultPolicy: true}))(e.t).Auth.ClientToken
}

// AppRole mounts that auth method, with one role that has these settings.
func (e Engine) AppRole(mount string, settings map[string]any) (roleID, secretID string) {
	e.t.Helper()
	role := "auth/" + mount + "/role/app"
	must(e.Logical().Write("sys/auth/"+mount, map[string]any{"type": "approle"}))(e.t)
	must(e.Logical().Write(role, settings))(e.t)
	return must(e.Logical().Read(role + "/role-id"))(e.t).Data["role_id"].(string), must(e.Logical().Write(role+"/secret-id", nil))(e.t).Data["secret_id"].(string)
}

// JWT mounts that auth method, with a role that is named as its policy, and returns a token that it accepts.
func (e Engine) JWT(mount, policy string) string {
	e.t.Helper()
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(e.t)
	public := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))(e.t)})
	must(e.Logical().Write("sys/auth/"+mount, map[string]any{"type": "jwt"}))(e.t)
	must(e.Logical().Write("auth/"+mount+"/config", map[string]any{"jwt_validation_pubkeys": string(public)}))(e.t)
	must(e.Logical().Write("auth/"+mount+"/role/"+policy, map[string]any{"role_type": "jwt", "user_claim": "sub", "bound_audiences": "vault", "token_policies": policy}))(e.t)
	claims := jwt.MapClaims{"sub": "job", "aud": "vault", "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
	return must(jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key))(e.t)
}
