package acceptance

import (
	"hash/crc32"
	"maps"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

const (
	region = "us-east-1"
	vault  = "my-vault"
	mark   = "holdfast-holder-"
)

// world is one test's tool, store and dev server, with a first stack.
type world struct {
	*stack
	backend

	cloud *cloud.Cloud
	other cloud.Outsider
}

// fullMatrix is the variable that runs every test under both tools.
const fullMatrix = "HOLDFAST_TEST_FULL_MATRIX"

// in runs the test on one store, under Terraform and OpenTofu. For a sampled store, its name picks one.
func in(t *testing.T, b backend, test func(*testing.T, *world)) {
	t.Parallel()
	tools := []testenv.Peer{testenv.Terraform, testenv.OpenTofu}
	if b.sampled && os.Getenv(fullMatrix) == "" {
		tools = tools[crc32.ChecksumIEEE([]byte(t.Name()))%2:][:1]
	}
	for _, tool := range tools {
		t.Run(path.Base(string(tool)), func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, tool, b))
		})
	}
}

// everywhere runs the test on each store.
func everywhere(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, b := range backends {
		t.Run(name, func(t *testing.T) { in(t, b, test) })
	}
}

func newWorld(t *testing.T, tool testenv.Peer, b backend) *world {
	program := tool.Path(t)
	c := cloud.Start(t)
	w := &world{stack: newStack(t, program, "HOLDFAST_DEV="+c.File), backend: b, cloud: c, other: b.outsider(c)}
	if b.real {
		w.setenv(w.withVault()...)
	}
	return w
}

// withVault returns the variables that lead to the real Vault, which holdfast refuses under the dev server.
// AWS's lead to the dev server all the same, and any other host to a closed port.
func (w *world) withVault() []string {
	closed := "http://127.0.0.1:" + testenv.FreePort(w.t)
	return []string{
		"HOLDFAST_DEV=", "VAULT_ADDR=" + w.cloud.VaultAddress(), "VAULT_TOKEN=" + testenv.VaultToken, "HTTPS_PROXY=" + closed, "HTTP_PROXY=" + closed,
		"AWS_ENDPOINT_URL=" + w.cloud.AWS.Endpoint, "AWS_ACCESS_KEY_ID=" + w.cloud.AWS.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + w.cloud.AWS.SecretAccessKey,
	}
}

// refuse answers each of these calls with the reply.
func (w *world) refuse(calls ops, reply *cloud.Reply) {
	w.cloud.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
		if calls.has(call) {
			return reply
		}
		return nil
	})
}

// valueInState returns the plain text in a resource's value.
func (w *world) valueInState(label string) string {
	w.t.Helper()
	value := w.attribute(w.ref(label), "value")
	if w.unwrap != "" {
		return strings.TrimSuffix(strings.TrimPrefix(value, `{\"value\":\"`), `\"}`)
	}
	return value
}

// tagsInState returns a resource's tags_all as JSON, less a tag that stands for the note.
func (w *world) tagsInState(label string) string {
	w.t.Helper()
	return regexp.MustCompile(`"`+w.note+`":"[^"]*",?`).ReplaceAllString(w.attribute(w.ref(label), "tags_all"), "")
}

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
