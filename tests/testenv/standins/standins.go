// Package standins imitates the services that sign a client in to AWS and Azure, and checks what they
// are sent. It is a loopback proxy that answers for every host itself, so clients keep their real URLs.
// Any secret that is read through it has the reader's identity as its value.
package standins

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The tokens and secrets that the services accept.
const (
	FederatedToken = "eyJmZWRlcmF0ZWQi.Zx81Qm0Lp3"
	PipelineBearer = "Hq7Vb2Nw9Kd4Ts6Y"
	SSOToken       = "Uc5Jr8Xe1Mg3Pa7W"
	ClientSecret   = "Fy4~Lz6Bn0Ci2Do9"
	SecretKey      = "Rk3Sv5Gh7Wt1Ej8A"
)

// Services are the running stand-ins.
type Services struct {
	// Proxy is their URL, which also serves plain HTTP itself. CAFile holds the certificate to trust.
	Proxy, CAFile string

	roots *x509.CertPool

	mu       sync.Mutex
	requests []Request
	hook     Hook
	lifetime time.Duration
	keys     map[string]key
	tokens   map[string]string // the identity of each of Azure's
	trusted  *x509.Certificate
}

// Request is one that a stand-in received.
type Request struct {
	Host string
	Op   string // an AWS operation, or the last part of the path
	Form url.Values
}

// Hook answers a request in place of the stand-in, or returns false.
type Hook func(http.ResponseWriter, Request) bool

// Start runs the services until the test ends.
func Start(t testing.TB) *Services {
	t.Helper()
	s := &Services{
		CAFile: filepath.Join(t.TempDir(), "ca.pem"), roots: x509.NewCertPool(), lifetime: time.Hour,
		keys: map[string]key{}, tokens: map[string]string{},
	}
	secure := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{GetCertificate: s.authority(t)}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			tunnel(w, secure.Listener.Addr().String())
		} else {
			s.serve(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s.Proxy = proxy.URL
	return s
}

// authority returns a maker of certificates for any host.
func (s *Services) authority(t testing.TB) func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	end := time.Now().Add(24 * time.Hour)
	root := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, NotAfter: end}
	root.Subject.CommonName = "stand-ins"
	der, _ := x509.CreateCertificate(rand.Reader, root, root, private.Public(), private)
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	s.roots.AppendCertsFromPEM(encoded)
	if err := os.WriteFile(s.CAFile, encoded, 0o600); err != nil {
		t.Fatal(err)
	}
	return func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{DNSNames: []string{hello.ServerName}, NotAfter: end}, root, private.Public(), private)
		return &tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: private}, err
	}
}

func tunnel(w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
}

// Environ returns the variables that send a program's calls here.
func (s *Services) Environ() []string {
	return []string{"HTTPS_PROXY=" + s.Proxy, "HTTP_PROXY=" + s.Proxy, "NO_PROXY=", "no_proxy=", "AWS_CA_BUNDLE=" + s.CAFile, "SSL_CERT_FILE=" + s.CAFile}
}

// Client sends every call here.
func (s *Services) Client() *http.Client {
	proxy, _ := url.Parse(s.Proxy)
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: s.roots}}}
}

// Intercept sets the hook, or removes it.
func (s *Services) Intercept(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// IssueFor sets how long the credentials and tokens that are issued from now on last.
func (s *Services) IssueFor(lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lifetime = lifetime
}

// Requests returns those so far for any of these operations, or all.
func (s *Services) Requests(ops ...string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return ops != nil && !slices.Contains(ops, r.Op) })
}

func (s *Services) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := Request{Host: r.Host, Op: filepath.Base(r.URL.Path)}
	request.Form, _ = url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	if _, target, found := strings.Cut(r.Header.Get("X-Amz-Target"), "."); found {
		request.Op = target
	} else if request.Form.Has("Action") {
		request.Op = request.Form.Get("Action")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if s.hook != nil && s.hook(w, request) || s.serveAWS(w, r, request, body) || s.serveAzure(w, r, request) {
		return
	}
	http.NotFound(w, r)
}

type fields = map[string]any

func reply(w http.ResponseWriter, status int, body fields) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
