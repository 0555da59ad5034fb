package testenv

import (
	"net/http"
	"os/exec"
	"testing"
	"time"
)

// VaultToken is the root token of StartVault's servers.
const VaultToken = "test-root-token"

// StartVault runs a real Vault in dev mode, and returns its URL once its engine at secret/ can be used.
func StartVault(t testing.TB) string {
	t.Helper()
	port := FreePort(t)
	server := exec.Command(Vault.Path(t), "server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+VaultToken, "-dev-listen-address=127.0.0.1:"+port)
	server.Env = Environ(t)
	Serve(t, server, port)
	address := "http://127.0.0.1:" + port
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/v1/secret/config", nil)
	request.Header.Set("X-Vault-Token", VaultToken)
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(50 * time.Millisecond) {
		if response, err := http.DefaultClient.Do(request); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return address
			}
		}
	}
	t.Fatal("Vault does not become ready")
	return ""
}
