package keyvault

import (
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// defaultVault is the one that a bare address or "localhost" reaches.
const defaultVault = "dev"

var vaultName = regexp.MustCompile(`^[a-z0-9-]+$`)

// host is a request's Host header in lower case, without the default port. All the URLs in a reply
// are built from it, so that a client may dial the dev server under a real vault's name.
type host string

func hostOf(r *http.Request) host { return host(strings.TrimSuffix(strings.ToLower(r.Host), ":443")) }

func (h host) vault() string {
	name := h.asURL().Hostname()
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return defaultVault
	}
	label, _, _ := strings.Cut(name, ".")
	return label
}

// resource returns the audience that a token must have. The SDKs check that it is the host without its first label, so
// that holds even for an IP address. The result, https://0.0.1:PORT, is never dialled.
func (h host) resource() string {
	if _, domain, ok := strings.Cut(string(h), "."); ok {
		return "https://" + domain
	}
	return h.url()
}

func (h host) url(segments ...string) string {
	return strings.Join(append([]string{"https://" + string(h)}, segments...), "/")
}

// withPort is the form in a nextLink, which spells out even the default port.
func (h host) withPort() host {
	if h.asURL().Port() == "" {
		return h + ":443"
	}
	return h
}

func (h host) asURL() *url.URL { return &url.URL{Host: string(h)} }
