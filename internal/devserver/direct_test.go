package devserver_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
)

// A call's operation is an AWS target such as "AmazonSSM.GetParameter", nothing for STS, or a line
// such as "GET /secrets?api-version=7.4" for Key Vault.
type call struct{ operation, body string }

// direct calls a server's handlers with no network or SDK in between.
type direct struct {
	aws, azure    http.Handler
	signer        *v4.Signer
	key           aws.Credentials
	token         string
	region, vault string
}

func startDirect(t testing.TB) *direct {
	t.Helper()
	var handlers []http.Handler
	server := start(t, devserver.Options{Wrap: func(h http.Handler) http.Handler {
		handlers = append(handlers, h)
		return h
	}})
	c := server.Connection()
	return direct{
		aws: handlers[0], azure: handlers[1], signer: v4.NewSigner(),
		key:   aws.Credentials{AccessKeyID: c.AWS.AccessKeyID, SecretAccessKey: c.AWS.SecretAccessKey},
		token: bearer(t, c.Azure, "https://vault.azure.net"),
	}.in(0)
}

// in returns a client for the region and the vault with this number.
func (d direct) in(place int64) *direct {
	d.region, d.vault = fmt.Sprint("us-test-", place), fmt.Sprintf("vault-%d.vault.azure.net", place)
	return &d
}

func signingName(target string) string {
	service, _, _ := strings.Cut(target, ".")
	return map[string]string{"": "sts", "AmazonSSM": "ssm", "secretsmanager": "secretsmanager"}[service]
}

func (d *direct) awsRequest(t testing.TB, target, body string) *http.Request {
	t.Helper()
	r := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/", strings.NewReader(body)))
	r.Header.Set("Content-Length", fmt.Sprint(len(body)))
	if target != "" {
		r.Header.Set("X-Amz-Target", target)
	}
	equal(t, d.signer.SignHTTP(t.Context(), d.key, r, fmt.Sprintf("%x", sha256.Sum256([]byte(body))), signingName(target), d.region, time.Now()), nil)
	return r
}

func (d *direct) vaultRequest(t testing.TB, method, path, body string) (*http.Request, error) {
	r, err := http.NewRequestWithContext(t.Context(), method, "https://"+d.vault+path, strings.NewReader(body))
	if err == nil {
		r.Header.Set("Content-Length", fmt.Sprint(len(body)))
		r.Header.Set("Authorization", "Bearer "+d.token)
	}
	return r, err
}

func (d *direct) send(t testing.TB, c call) *httptest.ResponseRecorder {
	t.Helper()
	if method, path, isVault := strings.Cut(c.operation, " "); isVault {
		return record(d.azure, must(d.vaultRequest(t, method, path, c.body)))
	}
	return record(d.aws, d.awsRequest(t, c.operation, c.body))
}

// succeed returns the reply to a call that must be granted.
func (d *direct) succeed(t testing.TB, c call) string {
	t.Helper()
	reply := d.send(t, c)
	if reply.Code >= http.StatusMultipleChoices && !t.Failed() {
		t.Errorf("%s: %d %s", c.operation, reply.Code, reply.Body)
	}
	return reply.Body.String()
}

func record(handler http.Handler, r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, r)
	return reply
}
