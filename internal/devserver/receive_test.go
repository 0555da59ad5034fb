package devserver_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
)

// sendRaw writes text to one of the server's endpoints, leaves the connection open, and returns the reply.
func sendRaw(t *testing.T, c devenv.Connection, endpoint, text string) string {
	t.Helper()
	scheme, address, _ := strings.Cut(endpoint, "://")
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", address))
	defer conn.Close()
	if scheme == "https" {
		conn = tls.Client(conn, azureHTTP(c.Azure).Transport.(*http.Transport).TLSClientConfig)
	}
	go func() { _, _ = io.WriteString(conn, text) }() // the server need not read it all
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func TestMalformedRequestsAreRefusedInEachProtocol(t *testing.T) {
	// With an hour to wait for the rest of a request, only a refusal at once ends this test.
	c := start(t, devserver.Options{ReadTimeout: time.Hour}).Connection()
	for _, service := range []struct{ endpoint, head, form string }{
		{c.AWS.Endpoint, "POST / HTTP/1.1\r\nX-Amz-Target: AmazonSSM.PutParameter", `{"__type":"`},
		{c.AWS.Endpoint, "POST / HTTP/1.1", "<ErrorResponse>"},
		{c.Azure.Endpoint, "PUT /secrets/a?api-version=7.4 HTTP/1.1", `{"error":{"code":"`},
		{c.Azure.Endpoint, "POST /adfs/oauth2/token HTTP/1.1", `{"error":"invalid_request"`},
	} {
		const chunked = "Transfer-Encoding: chunked\r\n\r\n"
		for name, test := range map[string]struct{ rest, begins, says string }{
			"declared too large": {"Content-Length: 10000000000\r\n\r\n", "413 " + service.form, "over 1048576 bytes"},
			"endless chunk":      {chunked + "ffffffff\r\n" + strings.Repeat("x", 1<<20+8192), "413 " + service.form, "over 1048576 bytes"},
			"bad chunk":          {chunked + "zz\r\n", "400 " + service.form, "badly chunked"},
			"Latin-1":            {"Content-Length: 13\r\n\r\n{\"value\":\"\xe9\"}", "400 " + service.form, "not UTF-8"},
			"endless header":     {"X: " + strings.Repeat("x", 80<<10), "431", "Too Large"},
			"bad length":         {"Content-Length: -1\r\n\r\n", "400", "Bad Request"},
		} {
			got := sendRaw(t, c, service.endpoint, service.head+"\r\nHost: localhost\r\n"+test.rest)
			if !strings.HasPrefix(got, test.begins) || !strings.Contains(got, test.says) {
				t.Errorf("%s, %q: got %s", name, service.head, got)
			}
		}
	}
	put(t, ssmClient(c), "/still", "serving")
}

func TestAStalledBodyIsRefused(t *testing.T) {
	c := start(t, devserver.Options{ReadTimeout: 200 * time.Millisecond}).Connection()
	eventually(t, func() bool { // on a busy machine, even the header may be late
		return strings.HasPrefix(sendRaw(t, c, c.AWS.Endpoint, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"), "408 ")
	})
}

func TestARepeatedSignedHeaderIsRefused(t *testing.T) {
	d := startDirect(t)
	r := d.awsRequest(t, "AmazonSSM.DescribeParameters", "{}")
	r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), ";host;", ";host;Host;", 1))
	equal(t, strings.Contains(record(d.aws, r).Body.String(), "names a header more than once"), true)
}
