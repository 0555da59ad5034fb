package testenv

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"sync"
	"testing"
)

// StartMoto runs moto, an imitation of AWS that owes nothing to ours, and returns its URL. Calls reach
// it one at a time, since it is not safe for more.
func StartMoto(t testing.TB) string {
	t.Helper()
	port := FreePort(t)
	moto := exec.Command(Moto.Path(t), "-H", "127.0.0.1", "-p", port)
	moto.Env = Environ(t)
	Serve(t, moto, port)

	var turn sync.Mutex
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}
