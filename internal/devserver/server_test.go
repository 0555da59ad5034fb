package devserver_test

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
)

func portOf(endpoint string) int {
	_, address, _ := strings.Cut(endpoint, "//")
	return int(netip.MustParseAddrPort(address).Port())
}

// startOnFixedPort tries free ports until the next one is free as well.
func startOnFixedPort(t *testing.T, options devserver.Options) (server *devserver.Server) {
	t.Helper()
	eventually(t, func() bool {
		probe := must(new(net.ListenConfig).Listen(t.Context(), "tcp4", "127.0.0.1:0"))
		options.Port = portOf("//" + probe.Addr().String())
		equal(t, probe.Close(), nil)
		server, _ = devserver.Start(options)
		return server != nil
	})
	return server
}

func TestRestartKeepsDataAndConnection(t *testing.T) {
	options := devserver.Options{DataFile: filepath.Join(t.TempDir(), "new", "dev.db")}
	first := startOnFixedPort(t, options)
	c := first.Connection()
	options.Port = portOf(c.AWS.Endpoint)
	equal(t, c.AWS.Endpoint, fmt.Sprint("http://127.0.0.1:", options.Port))
	equal(t, c.Azure.Endpoint, fmt.Sprint("https://127.0.0.1:", options.Port+1))

	put(t, ssmClient(c), "/a", "one")
	put(t, ssmClient(c), "/a", "two")
	arn := create(t, managerClient(c), "a")
	set(t, vaultClient(c, vaultURL), "a", "three")
	token := bearer(t, c.Azure, "https://vault.azure.net")
	equal(t, first.Close(), nil)

	equal(t, start(t, options).Connection(), c)
	equal(t, *must(get(t, ssmClient(c), "/a:1")).Value, "one")
	equal(t, *must(get(t, ssmClient(c), "/a")).Value, "two")
	equal(t, *must(current(t, managerClient(c), arn)).SecretString, "1")
	equal(t, *must(vaultClient(c, vaultURL).GetSecret(t.Context(), "a", "", nil)).Value, "three")
	equal(t, sendAzure(t, c.Azure, token, "GET /secrets/a?api-version=7.4", "").status, http.StatusOK)
}

func TestStartRefusesWhatIsInUse(t *testing.T) {
	file, other := filepath.Join(t.TempDir(), "dev.db"), filepath.Join(t.TempDir(), "other.db")
	port := portOf(start(t, devserver.Options{DataFile: file}).Connection().AWS.Endpoint)

	failsWith(t, errOf(devserver.Start(devserver.Options{DataFile: file})), file+" is in use")
	failsWith(t, errOf(devserver.Start(devserver.Options{DataFile: other, Port: port})), fmt.Sprintf("port %d is in use", port))
	failsWith(t, errOf(devserver.Start(devserver.Options{Port: 65535})), "out of range")
	start(t, devserver.Options{DataFile: other}) // the failed start let go of it
}

func TestWrapSeesBothListeners(t *testing.T) {
	var calls atomic.Int32
	c := start(t, devserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			next.ServeHTTP(w, r)
		})
	}}).Connection()
	put(t, ssmClient(c), "/a", "x")
	sendAzure(t, c.Azure, "", "GET /secrets", "")
	equal(t, calls.Load(), 2)
}

func TestOversizedBodiesAreRefused(t *testing.T) {
	c, huge := connect(t), strings.Repeat("x", 1<<20)
	equal(t, awsCode(ssmClient(c).PutParameter(t.Context(), &ssm.PutParameterInput{Name: new("a"), Value: &huge})), "RequestEntityTooLargeException")
	equal(t, vaultCode(vaultClient(c, vaultURL).SetSecret(t.Context(), "a", azsecrets.SetSecretParameters{Value: &huge}, nil)), "413 RequestEntityTooLarge")
}

func TestConcurrentWritesAreAllKept(t *testing.T) {
	const writers = 16
	for _, file := range []string{"", filepath.Join(t.TempDir(), "dev.db")} {
		c := start(t, devserver.Options{DataFile: file}).Connection()
		parameters, vault := ssmClient(c), vaultClient(c, vaultURL)
		set(t, vault, "other", "x") // takes the challenge
		var group sync.WaitGroup
		for range writers {
			group.Go(func() {
				put(t, parameters, "a", "x")
				set(t, vault, "a", "x")
				must(get(t, parameters, "a"))
			})
		}
		group.Wait()
		equal(t, must(get(t, parameters, "a")).Version, writers)
		equal(t, len(versionsOf(t, vault, "a")), writers)
	}
}
