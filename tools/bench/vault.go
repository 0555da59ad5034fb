package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// vault is a real Vault in dev mode, behind a proxy that counts and delays its calls.
type vault struct {
	process *exec.Cmd
	front   *httptest.Server
	latency atomic.Int64
	calls   atomic.Int64
}

func (s *stack) startVault(ctx context.Context, executable string) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().String()
	_ = free.Close()
	v := &vault{process: exec.Command(executable, "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=bench", "-dev-listen-address="+address)}
	v.process.Env = s.env
	if err := v.process.Start(); err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 32}
	v.front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v.calls.Add(1)
		time.Sleep(time.Duration(v.latency.Load()))
		proxy.ServeHTTP(w, r)
	}))
	s.server, s.env = v, append(s.env, "VAULT_ADDR="+v.front.URL, "VAULT_TOKEN=bench")

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return store.Retry(ctx, func() error {
		ready := exec.CommandContext(ctx, executable, "read", "-address=http://"+address, "secret/config")
		if ready.Env = s.env; ready.Run() != nil {
			return store.Temporary(errors.New("the Vault server is not ready"))
		}
		return nil
	})
}

func (v *vault) Simulate(_ bool, latency time.Duration) { v.latency.Store(int64(latency)) }
func (v *vault) Calls() map[string]int                  { return map[string]int{"all": int(v.calls.Load())} }
func (*vault) Throttled() map[string]int                { return nil }

func (v *vault) Close() error {
	v.front.Close()
	_ = v.process.Process.Kill()
	return v.process.Wait()
}
