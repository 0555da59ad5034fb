package cloud

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/vault/api"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

// Note is the custom metadata that an Engine shows as a setting, since Vault has no other free text.
const Note = "note"

// KVError is a refusal in the format of HashiCorp's Vault.
func KVError(status int, message string) *Reply {
	return &Reply{status, fmt.Sprintf(`{"errors":[%q]}`, message)}
}

// realVault is a server that the product reaches through the Cloud's record and hook.
type realVault struct {
	address string // the product's
	admin   *api.Client
	proxy   http.Handler
}

// VaultAddress returns where the product finds a real Vault, which is started on first use.
func (c *Cloud) VaultAddress() string {
	c.t.Helper()
	if c.vault.Load() == nil {
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.relay(w, r, r.Method+" "+strings.TrimPrefix(r.URL.Path, "/v1"), c.vault.Load().proxy)
		}))
		c.t.Cleanup(front.Close)
		c.startVault(front.URL)
	}
	return c.vault.Load().address
}

// ReplaceVault puts a new cluster at VaultAddress. Engines stay with the one that they were in.
func (c *Cloud) ReplaceVault() { c.startVault(c.VaultAddress()) }

func (c *Cloud) startVault(address string) {
	c.t.Helper()
	server := testenv.StartVault(c.t)
	admin := must(api.NewClient(&api.Config{Address: server}))(c.t)
	admin.SetToken(testenv.VaultToken)
	admin.ClearNamespace()
	admin.SetWrappingLookupFunc(func(_, _ string) string { return "" })
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server))(c.t))
	proxy.ErrorLog = log.New(io.Discard, "", 0) // it reports each call that the product gives up
	c.vault.Store(&realVault{address, admin, proxy})
}

// Engine is an Outsider in a KV version 2 engine. Its plain text is the object {"value": text}.
type Engine struct {
	*api.Client
	mount string
	t     testing.TB
}

// KV returns an Outsider at a mount of the real Vault. Only secret/ is there from the start.
func (c *Cloud) KV(mount string) Engine {
	c.t.Helper()
	c.VaultAddress()
	return Engine{c.vault.Load().admin, mount, c.t}
}

// Mount makes the engine, and returns once it can be used.
func (e Engine) Mount() Engine {
	e.t.Helper()
	must(e.Logical().Write("sys/mounts/"+e.mount, map[string]any{"type": "kv-v2"}))(e.t)
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if _, err := e.Logical().Read(e.mount + "/config"); err == nil {
			break
		}
	}
	return e
}

// Unmount removes the engine with all that it holds.
func (e Engine) Unmount() {
	e.t.Helper()
	must(e.Logical().Delete("sys/mounts/" + e.mount))(e.t)
}

func (e Engine) Put(name, value string) {
	e.t.Helper()
	e.PutFields(name, map[string]any{"value": value})
}

// PutFields writes any object.
func (e Engine) PutFields(name string, fields map[string]any) {
	e.t.Helper()
	must(e.KVv2(e.mount).Put(e.t.Context(), name, fields))(e.t)
}

func (e Engine) Tag(name, key, value string) {
	e.t.Helper()
	patch := map[string]any{key: value}
	if value == "" {
		patch[key] = nil
	}
	must(e.Logical().JSONMergePatch(e.t.Context(), e.mount+"/metadata/"+name, map[string]any{"custom_metadata": patch}))(e.t)
}

// Delete hides the current version.
func (e Engine) Delete(name string) {
	e.t.Helper()
	must(e.Logical().Delete(e.mount + "/data/" + name))(e.t)
}

// current returns nil for a path that has no version, and no Data for a version that is deleted.
func (e Engine) current(name string) *api.KVSecret {
	e.t.Helper()
	if must(e.Logical().Read(e.mount+"/data/"+name))(e.t) == nil {
		return nil
	}
	return must(e.KVv2(e.mount).Get(e.t.Context(), name))(e.t)
}

// Recoverable reports whether the current version is deleted, and not destroyed.
func (e Engine) Recoverable(name string) bool {
	e.t.Helper()
	secret := e.current(name)
	return secret != nil && secret.Data == nil && !secret.VersionMetadata.Destroyed
}

// Look gives an object that is not plain text as JSON. Versions counts those that Vault has dropped.
func (e Engine) Look(name string) *Seen {
	e.t.Helper()
	secret := e.current(name)
	if secret == nil || secret.Data == nil {
		return nil
	}
	version := secret.VersionMetadata.Version
	seen := &Seen{Value: string(must(json.Marshal(secret.Data))(e.t)), Version: strconv.Itoa(version), Versions: version, Tags: map[string]string{}}
	if text, plain := secret.Data["value"].(string); plain && len(secret.Data) == 1 {
		seen.Value = text
	}
	for key, value := range secret.CustomMetadata {
		seen.Tags[key] = value.(string)
	}
	seen.Settings = map[string]string{Note: seen.Tags[Note]}
	delete(seen.Tags, Note)
	return seen
}
