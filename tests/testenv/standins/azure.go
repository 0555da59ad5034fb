package standins

import (
	"cmp"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// What Azure's stand-ins know.
const (
	Tenant            = "7c1f0b52-3d6e-4a89-b0c4-5e2a9d8f6137"
	TenantDomain      = "shop.example"
	ServiceConnection = "deploy"
	GitHubURL         = "https://actions.example/github?api-version=2.0"
	DevOpsURL         = "https://devops.example/oidctoken"
	// IdentityHeader goes with the managed identity service, at Proxy + "/msi".
	IdentityHeader = "Np9Aw3Rx5Cb7Km1E"
)

// authorities are the sign-in hosts of the clouds, by their vaults' domain.
var authorities = map[string]string{
	"vault.azure.net": "login.microsoftonline.com", "vault.usgovcloudapi.net": "login.microsoftonline.us", "vault.azure.cn": "login.chinacloudapi.cn",
}

// Trust uploads a certificate to every application.
func (s *Services) Trust(certificate *x509.Certificate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trusted = certificate
}

// VaultToken returns a token that the public cloud's vaults accept.
func (s *Services) VaultToken(who string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issueToken("https://vault.azure.net", who)
}

func (s *Services) issueToken(resource, who string) string {
	token := rand.Text()
	s.tokens[resource+" "+token] = who
	return token
}

func (s *Services) serveAzure(w http.ResponseWriter, r *http.Request, request Request) bool {
	tenant, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	authority, form := "https://"+r.Host+"/"+tenant, request.Form
	fromPipeline := r.Header.Get("Authorization") == "Bearer "+PipelineBearer
	switch op := request.Op; {
	case tenant == "secrets":
		s.serveVault(w, r)
	case op == "instance":
		reply(w, http.StatusOK, fields{"tenant_discovery_endpoint": strings.TrimSuffix(form.Get("authorization_endpoint"), "oauth2/v2.0/authorize") + "v2.0/.well-known/openid-configuration"})
	case op == "openid-configuration":
		reply(w, http.StatusOK, fields{"issuer": authority + "/v2.0", "authorization_endpoint": authority + "/oauth2/v2.0/authorize", "token_endpoint": authority + "/oauth2/v2.0/token"})
	case op == "token":
		s.grant(w, request, tenant, authority+"/oauth2/v2.0/token")
	case op == "github" && fromPipeline && r.Method == http.MethodGet && form.Get("api-version") == "2.0" && form.Get("audience") == "api://AzureADTokenExchange":
		reply(w, http.StatusOK, fields{"value": FederatedToken + ".github"})
	case op == "oidctoken" && fromPipeline && r.Method == http.MethodPost && form.Get("api-version") == "7.1" && form.Get("serviceConnectionId") == ServiceConnection:
		reply(w, http.StatusOK, fields{"oidcToken": FederatedToken + ".devops"})
	case op == "github" || op == "oidctoken":
		reply(w, http.StatusUnauthorized, fields{"message": "Not this job's request"})
	case op == "msi" && r.Header.Get("X-Identity-Header") == IdentityHeader:
		reply(w, http.StatusOK, fields{
			"access_token": s.issueToken(form.Get("resource"), cmp.Or(form.Get("client_id"), "machine")+" by managed identity"),
			"expires_on":   strconv.FormatInt(time.Now().Add(s.lifetime).Unix(), 10), "resource": form.Get("resource"), "token_type": "Bearer",
		})
	default:
		return false
	}
	return true
}

func (s *Services) grant(w http.ResponseWriter, request Request, tenant, endpoint string) {
	form := request.Form
	client, assertion := form.Get("client_id"), form.Get("client_assertion")
	_, unsigned := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return cmp.Or(s.trusted, &x509.Certificate{}).PublicKey, nil },
		jwt.WithAudience(endpoint), jwt.WithIssuer(client), jwt.WithSubject(client), jwt.WithExpirationRequired())
	proof := map[string]string{FederatedToken: "token", FederatedToken + ".github": "GitHub", FederatedToken + ".devops": "DevOps"}[assertion]
	if unsigned == nil {
		proof = "certificate"
	} else if form.Get("client_secret") == ClientSecret {
		proof = "secret"
	}
	resource, _, _ := strings.Cut(form.Get("scope"), "/.default")
	switch {
	case proof == "" || tenant != Tenant && tenant != TenantDomain:
		reply(w, http.StatusUnauthorized, fields{"error": "invalid_client", "error_description": "AADSTS7000215: The proof is not this client's.\r\nTrace ID: 1"})
	case authorities[strings.TrimPrefix(resource, "https://")] != request.Host:
		reply(w, http.StatusBadRequest, fields{"error": "invalid_resource", "error_description": "AADSTS500011: The resource is not in this cloud."})
	default:
		reply(w, http.StatusOK, fields{"access_token": s.issueToken(resource, client+" by "+proof), "expires_in": int(s.lifetime.Seconds()), "token_type": "Bearer"})
	}
}

func (s *Services) serveVault(w http.ResponseWriter, r *http.Request) {
	_, domain, _ := strings.Cut(r.Host, ".")
	who, known := s.tokens["https://"+domain+" "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !known {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer authorization="https://%s/%s", resource="https://%s"`, authorities[domain], Tenant, domain))
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	reply(w, http.StatusOK, fields{"value": who, "id": "https://" + r.Host + strings.TrimSuffix(r.URL.Path, "/") + "/1"})
}
