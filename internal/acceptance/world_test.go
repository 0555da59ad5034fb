package acceptance

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv/cloud"
)

const (
	region = "us-east-1"
	vault  = "my-vault"
	mark   = "holdfast-holder-"
)

// backend is what a test that holds for every store needs to know of one.
type backend struct {
	resource string
	scope    string // the arguments that say where, besides the name
	prefix   string // of an address, and of the short form of an import ID
	short    string
	folder   string // begins the names in a location
	outsider func(*cloud.Cloud) cloud.Outsider
	// note is a free-text setting, and putOp and getOp begin the calls that write and read a value.
	note, putOp, getOp string
	denial             *cloud.Reply
}

var (
	ssm = backend{
		resource: "holdfast_ssm_parameter", prefix: "ssm:", folder: "/app/", note: "description", putOp: "PutParameter", getOp: "GetParameter",
		outsider: func(c *cloud.Cloud) cloud.Outsider { return c.SSM(region) },
		denial:   cloud.AWSError("AccessDeniedException", "not authorized"),
	}
	keyVault = backend{
		resource: "holdfast_key_vault_secret", scope: `key_vault = "` + vault + `"`, prefix: "keyvault:" + vault + "/", short: vault + "/", folder: "app-",
		note: "content_type", putOp: "PUT /secrets", getOp: "GET /secrets",
		outsider: func(c *cloud.Cloud) cloud.Outsider { return c.Vault(vault) },
		denial:   cloud.VaultError(403, "ForbiddenByFirewall", "not authorized"),
	}
	backends = map[string]backend{"ssm": ssm, "keyvault": keyVault}
)

// world is one test's tool, store and dev server, with a first stack.
type world struct {
	*stack
	backend

	cloud *cloud.Cloud
	other cloud.Outsider
}

// in runs the test under Terraform and OpenTofu, on one store.
func in(t *testing.T, b backend, test func(*testing.T, *world)) {
	t.Parallel()
	for name, tool := range map[string]testenv.Peer{"terraform": testenv.Terraform, "tofu": testenv.OpenTofu} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, tool, b))
		})
	}
}

// everywhere runs the test under Terraform and OpenTofu, on each store.
func everywhere(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, b := range backends {
		t.Run(name, func(t *testing.T) { in(t, b, test) })
	}
}

func newWorld(t *testing.T, tool testenv.Peer, b backend) *world {
	path := tool.Path(t)
	c := cloud.Start(t)
	return &world{stack: newStack(t, path, "HOLDFAST_DEV="+c.File), backend: b, cloud: c, other: b.outsider(c)}
}

// secret returns a resource whose label is also the secret's name, with these lines of arguments.
func (b backend) secret(name string, lines ...string) string { return b.labelled(name, name, lines...) }

func (b backend) labelled(label, name string, lines ...string) string {
	return block(fmt.Sprintf("resource %q %q", b.resource, label), append([]string{fmt.Sprintf("name = %q", name), b.scope}, lines...)...)
}

// ref returns the address of a resource, or of one of its attributes.
func (b backend) ref(label string) string { return b.resource + "." + label }

func block(header string, lines ...string) string {
	return header + " {\n" + strings.Join(lines, "\n") + "\n}\n"
}

// holds checks a secret's value and its number of versions.
func (w *world) holds(name, value string, versions int) *cloud.Seen {
	w.t.Helper()
	seen := w.other.Look(name)
	if seen == nil || seen.Value != value || seen.Versions != versions {
		w.t.Fatalf("%s is %+v, want %q after %d versions", name, seen, value, versions)
	}
	return seen
}

func (w *world) lacks(name string) {
	w.t.Helper()
	if seen := w.other.Look(name); seen != nil {
		w.t.Fatalf("%s is still there: %+v", name, seen)
	}
}

// tagged checks all of a secret's tags but its marks.
func (w *world) tagged(name string, want map[string]string) {
	w.t.Helper()
	tags := w.other.Look(name).Tags
	maps.DeleteFunc(tags, func(key, _ string) bool { return strings.HasPrefix(key, mark) })
	if !maps.Equal(tags, want) {
		w.t.Errorf("%s has tags %v, want %v", name, tags, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
