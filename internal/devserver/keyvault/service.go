// Package keyvault is the dev server's Azure Key Vault: the data plane for secrets. The Host header
// names the vault, and every vault exists.
package keyvault

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/meter"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/signin"
)

// Config is what the service needs.
type Config struct {
	DB        *database.DB
	Authority *signin.Authority
	Meter     *meter.Meter
	// Settle is how long a delete, a recovery or a purge takes after it is acknowledged.
	Settle time.Duration
	// PurgeProtection names the vaults that refuse purges.
	PurgeProtection []string
}

// New returns the handler for all vaults.
func New(config Config) http.Handler {
	mux := http.NewServeMux()
	route := func(name string, quota meter.Quota, handler http.Handler, patterns ...string) {
		for _, pattern := range patterns {
			mux.Handle(pattern, metered(config.Meter, name, quota, handler))
		}
	}
	route("GetSecrets", others, operation(config, (*vault).listSecrets), "GET /secrets", "GET /secrets/{$}")
	route("SetSecret", writes, operation(config, (*vault).setSecret), "PUT /secrets/{name}", "PUT /secrets/{name}/{$}")
	route("GetSecret", others, operation(config, (*vault).getSecret), "GET /secrets/{name}", "GET /secrets/{name}/{$}", "GET /secrets/{name}/{version}")
	route("UpdateSecret", others, operation(config, (*vault).updateSecret), "PATCH /secrets/{name}", "PATCH /secrets/{name}/{$}", "PATCH /secrets/{name}/{version}")
	route("GetSecretVersions", others, operation(config, (*vault).listVersions), "GET /secrets/{name}/versions")
	route("DeleteSecret", others, operation(config, (*vault).deleteSecret), "DELETE /secrets/{name}")
	route("GetDeletedSecrets", others, operation(config, (*vault).listDeleted), "GET /deletedsecrets")
	route("GetDeletedSecret", others, operation(config, (*vault).getDeleted), "GET /deletedsecrets/{name}")
	route("RecoverDeletedSecret", others, operation(config, (*vault).recoverDeleted), "POST /deletedsecrets/{name}/recover")
	route("PurgeDeletedSecret", others, operation(config, (*vault).purgeDeleted), "DELETE /deletedsecrets/{name}")
	mux.HandleFunc("/", unsupported)
	return challenge(config, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !routable.MatchString(r.URL.EscapedPath()) {
			unsupported(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

// routable is the paths that a ServeMux does not answer by itself, with a redirect or in plain text:
// those with no level that is empty or only dots.
var routable = regexp.MustCompile(`^(/\.*[^/.][^/]*)+/?$`)

// challenge answers a request without a good token before anything else is looked at: an SDK's
// first request has neither token nor body.
func challenge(config Config, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		resource := hostOf(r).resource()
		reason := "AKV10000: Request is missing a Bearer or PoP token."
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
			err := config.Authority.Verify(token, resource, time.Now())
			if err == nil {
				next.ServeHTTP(w, r)
				return
			}
			reason = "The token was refused: " + err.Error() + "."
		}
		config.Meter.Count("Challenge")
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer authorization=%q, resource=%q", signin.URL(r), resource))
		writeError(w, refusal(http.StatusUnauthorized, "Unauthorized", "", reason))
	})
}

func unsupported(w http.ResponseWriter, r *http.Request) {
	writeError(w, badParameter("holdfast dev does not serve %s %s: it has Key Vault's secrets, without backup and restore.", r.Method, r.URL.Path))
}

// request is an HTTP request, read in full before a transaction begins.
type request struct {
	name    string
	version string // empty for the newest
	url     *url.URL
	body    []byte
}

var secretName = regexp.MustCompile(`^[0-9a-zA-Z-]+$`)

func readRequest(r *http.Request) (request, error) {
	req := request{name: r.PathValue("name"), version: strings.ToLower(r.PathValue("version")), url: r.URL}
	switch {
	case len(hostOf(r).vault()) > 63 || !vaultName.MatchString(hostOf(r).vault()):
		return req, badParameter("The first label of the Host header must be a vault's name.")
	case r.Method == http.MethodPost && r.Header.Get("Content-Length") == "" && len(r.TransferEncoding) == 0:
		return req, refusal(http.StatusLengthRequired, "LengthRequired", "", "The request must be chunked or have a content length.")
	case r.URL.Query().Get("api-version") == "":
		return req, badParameter("api-version must be specified")
	case len(req.name) > 127 || req.name != "" && !secretName.MatchString(req.name):
		return req, badParameter("The request URI contains an invalid name: %s", req.name)
	}
	var err error
	req.body, err = io.ReadAll(r.Body)
	return req, err
}

// operation runs fn in one transaction on the request's vault. A nil result is "no content".
func operation[Out any](config Config, fn func(*vault, request) (*Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		transact := config.DB.Update
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			transact = config.DB.View
		}
		var out *Out
		req, err := readRequest(r)
		if err == nil {
			err = transact(func(tx *database.Tx) error {
				out, err = fn(config.open(tx, hostOf(r)), req)
				return err
			})
		}
		switch {
		case err != nil:
			writeError(w, err)
		case out == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			writeJSON(w, http.StatusOK, out)
		}
	})
}

func (c Config) open(tx *database.Tx, h host) *vault {
	name := h.vault()
	return &vault{
		host:      h,
		now:       time.Now(),
		settle:    c.Settle,
		protected: slices.ContainsFunc(c.PurgeProtection, func(p string) bool { return strings.EqualFold(p, name) }),
		secrets:   database.NewTable[secret](tx, "keyvault", name, "secrets"),
		versions:  database.NewTable[version](tx, "keyvault", name, "versions"),
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // fails only when the client has gone
}
