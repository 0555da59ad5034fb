package lifecycle_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/testenv/cloud"
)

// trial is one run of a feature. It starts with every permission, and a secret that its holder has created.
type trial struct {
	*holder
	t     *testing.T
	ctx   context.Context
	other cloud.Outsider
	note  store.Attr // a free-text setting
	set   lifecycle.Set
	// restrict leaves only the permissions on trial.
	restrict func()
}

func (r *trial) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// converge plans and applies, and plans again.
func (r *trial) converge(h *holder) (err error) {
	if h.state == nil {
		_, err = h.PlanCreate(r.ctx, h.spec)
	}
	for _, step := range []func(context.Context) error{h.plan, h.apply, h.plan} {
		if err == nil {
			err = step(r.ctx)
		}
	}
	return err
}

// newcomer returns another holder of the secret that the suffix names.
func (r *trial) newcomer(suffix string) *holder {
	h := &holder{Manager: r.Manager, spec: r.spec}
	h.Address.Name += suffix
	return h
}

func (r *trial) change(edit func(*lifecycle.Spec)) error {
	r.restrict()
	edit(&r.spec)
	return r.converge(r.holder)
}

func (r *trial) leave(h *holder, how lifecycle.OnDestroy) error {
	r.restrict()
	h.state.OnDestroy = how
	notices, err := h.Destroy(r.ctx, *h.state)
	if strings.Contains(fmt.Sprint(notices), "Allow this identity") {
		return fmt.Errorf("%w: %v", store.ErrDenied, notices)
	}
	return err
}

func (r *trial) readSet(pinned map[string]string) error {
	r.restrict()
	found, _, err := r.set.Values(r.ctx, pinned)
	if err == nil && !found["db"].Value.Equal(r.spec.Value) {
		return errors.New("the value was not read")
	}
	return err
}

func newValue(spec *lifecycle.Spec) { spec.Value = store.NewValue("new") }

var features = map[string]func(*trial) error{
	"Read a secret": func(r *trial) error {
		r.restrict()
		_, _, err := r.Get(r.ctx, store.Query{Name: r.Address.Name, Parts: store.WithValue})
		return err
	},
	"Read a set":                   func(r *trial) error { return r.readSet(nil) },
	"Read a set at given versions": func(r *trial) error { return r.readSet(map[string]string{"db": r.state.Version}) },
	"List, for `terraform query`": func(r *trial) error {
		r.restrict()
		_, err := r.set.Importable(r.ctx)
		return err
	},
	"List holders": func(r *trial) error {
		r.restrict()
		_, err := r.Holders(r.ctx)
		return err
	},
	"Plan": func(r *trial) error {
		r.restrict()
		r.spec.Attrs = store.Attrs{r.note: "new"}
		newValue(&r.spec)
		_, err := r.PlanCreate(r.ctx, lifecycle.Spec{IfExists: lifecycle.Adopt, Form: lifecycle.Sensitive, Value: r.spec.Value})
		return errors.Join(err, r.plan(r.ctx))
	},
	"Create": func(r *trial) error {
		r.restrict()
		return r.converge(r.newcomer("-new"))
	},
	"Create over a deleted secret": func(r *trial) error {
		r.must(r.destroy(r.ctx))
		r.restrict()
		return r.converge(r.holder)
	},
	"Adopt": func(r *trial) error {
		h := r.newcomer("-theirs")
		r.other.Put(h.Address.Name, h.spec.Value.Reveal())
		r.restrict()
		h.spec.IfExists = lifecycle.Adopt
		return r.converge(h)
	},
	"Import or move": func(r *trial) error {
		h := r.newcomer("-theirs")
		r.other.Put(h.Address.Name, h.spec.Value.Reveal())
		r.restrict()
		imported, err := h.Import(r.ctx)
		h.state = &imported.State
		return errors.Join(err, r.converge(h))
	},
	"Change the value": func(r *trial) error { return r.change(newValue) },
	"Revert an outside write": func(r *trial) error {
		return r.change(func(*lifecycle.Spec) { r.other.Put(r.Address.Name, "theirs") })
	},
	"Restore the holder marks that an outside write dropped": func(r *trial) error {
		return r.change(func(*lifecycle.Spec) { r.other.Put(r.Address.Name, r.spec.Value.Reveal()) })
	},
	"Destroy after an outside write": func(r *trial) error {
		r.other.Put(r.Address.Name, "theirs")
		return r.leave(r.holder, lifecycle.Auto)
	},
	"Change a setting": func(r *trial) error {
		return r.change(func(spec *lifecycle.Spec) { spec.Attrs = store.Attrs{r.note: "new"} })
	},
	"Remove a date": func(r *trial) error {
		r.spec.Attrs = store.Attrs{store.Expires: "2099-01-01T00:00:00Z"}
		r.must(r.converge(r.holder))
		return r.change(func(spec *lifecycle.Spec) { spec.Attrs = nil })
	},
	"Change tags": func(r *trial) error {
		r.spec.Tags = store.Tags{"old": "tag"}
		r.must(r.converge(r.holder))
		return r.change(func(spec *lifecycle.Spec) { spec.Tags = store.Tags{"new": "tag"} })
	},
	"Plan while disabled": func(r *trial) error {
		r.spec.Attrs = store.Attrs{store.Enabled: "false"}
		r.must(r.converge(r.holder))
		r.restrict()
		return r.plan(r.ctx)
	},
	"Destroy": func(r *trial) error { return r.leave(r.holder, lifecycle.Auto) },
	"Destroy a shared secret": func(r *trial) error {
		guest := r.newcomer("")
		guest.spec.IfExists = lifecycle.Adopt
		r.must(r.converge(guest))
		return r.leave(r.holder, lifecycle.Auto)
	},
	"Destroy with `on_destroy = \"keep\"`":  func(r *trial) error { return r.leave(r.holder, lifecycle.KeepSecret) },
	"Destroy with `on_destroy = \"purge\"`": func(r *trial) error { return r.leave(r.holder, lifecycle.Purge) },
	"Prune a set": func(r *trial) error {
		r.other.Put(r.Address.Name+"-stray", "theirs")
		r.restrict()
		unlisted, err := r.set.Unlisted(r.ctx, lifecycle.PruneOnDestroy, nil)
		if err == nil {
			_, err = r.set.Destroy(r.ctx, lifecycle.SetState{Unlisted: unlisted}, lifecycle.Auto)
		}
		if err == nil && r.other.Look(r.Address.Name+"-stray") != nil {
			return errors.New("nothing was pruned")
		}
		return err
	},
	"Create, change and destroy with `holder_tags = false` and no tags": func(r *trial) error {
		r.restrict()
		r.holder = r.newcomer("-unmarked")
		r.NoMarks = true
		if err := r.converge(r.holder); err != nil {
			return err
		}
		return errors.Join(r.change(newValue), r.leave(r.holder, lifecycle.Auto))
	},
	"Put and remove a label": func(r *trial) error {
		r.restrict()
		labeler := r.Store.(store.Labeler)
		return errors.Join(labeler.Label(r.ctx, r.Address.Name, "live", "1"), labeler.Unlabel(r.ctx, r.Address.Name, "live", "1"))
	},
	"`put`, `import`, `rollback`, and `cp` at its target": func(r *trial) error {
		r.restrict()
		put := lifecycle.Put{Value: store.NewValue("new")}
		for _, m := range []lifecycle.Manager{r.Manager, r.newcomer("-new").Manager} {
			effect, _, err := m.PlanPut(r.ctx, put)
			if err == nil {
				_, err = m.Put(r.ctx, put, effect)
			}
			if err != nil {
				return err
			}
		}
		return nil
	},
	"`ls`": func(r *trial) error {
		r.restrict()
		_, _, err := r.set.Contents(r.ctx, store.WithAttrs)
		return err
	},
	"`check`": func(r *trial) error {
		r.restrict()
		_, _, err := r.set.Audit(r.ctx, store.Day)
		return err
	},
	"`history`": func(r *trial) error {
		r.restrict()
		_, err := r.History(r.ctx, false)
		return err
	},
	"`rm`": func(r *trial) error {
		m := r.newcomer("-theirs")
		r.other.Put(m.Address.Name, "theirs")
		r.restrict()
		_, err := m.Remove(r.ctx, lifecycle.Removal{})
		return err
	},
	"Release a holder": func(r *trial) error {
		r.restrict()
		_, err := r.Release(r.ctx, r.state.Holder)
		return err
	},
}

// vaultActions are the data actions of Key Vault's requests. The first that matches counts.
var vaultActions = [][2]string{
	{`^GET /(secrets|secrets/[^/]+/versions|deletedsecrets/.*)$`, "readMetadata/action"},
	{`^GET `, "getSecret/action"},
	{`^PUT `, "setSecret/action"},
	{`^PATCH `, "update/action"},
	{`^DELETE /secrets/`, "delete"},
	{`^DELETE /deletedsecrets/`, "purge/action"},
	{`^POST .*/recover$`, "recover/action"},
}

// allowOnly denies as the services do.
func allowOnly(allowed []string) cloud.Hook {
	return func(call cloud.Call, _ func()) *cloud.Reply {
		for _, action := range vaultActions {
			if regexp.MustCompile(action[0]).MatchString(call.Op) {
				if slices.Contains(allowed, action[1]) {
					return nil
				}
				return cloud.VaultError(http.StatusForbidden, "Forbidden", "not authorized") // not the code of a role on its way
			}
		}
		needs := []string{"ssm:" + call.Op}
		if call.Op == "PutParameter" && strings.Contains(call.Body, `"Tags":[{`) {
			needs = append(needs, "ssm:AddTagsToResource")
		}
		for _, action := range needs {
			if call.Op != "GetCallerIdentity" && !slices.Contains(allowed, action) {
				return cloud.AWSError("AccessDeniedException", "not authorized to perform: "+action)
			}
		}
		return nil
	}
}

func tryFeature(t *testing.T, c *cloud.Cloud, kind store.Kind, feature string, allowed []string) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	r := &trial{t: t, ctx: ctx, holder: &holder{}, restrict: func() { c.Intercept(allowOnly(allowed)) }}
	location := store.Address{Kind: kind}
	if kind == store.SSM {
		config := aws.Config{Region: "us-east-1", BaseEndpoint: &c.AWS.Endpoint, Credentials: credentials.NewStaticCredentialsProvider(c.AWS.AccessKeyID, c.AWS.SecretAccessKey, "")}
		location.Scope, location.Name = config.Region, "/app"+rand.Text()+"/"
		r.Store, r.Rules, r.other, r.note = ssm.New(config, amazon.NewIdentity(config, "a test key")), ssm.Rules, c.SSM(config.Region), store.Description
	} else {
		location.Scope, location.Name = "my-vault.vault.azure.net", strings.ToLower(rand.Text())+"-"
		vault, err := keyvault.New(location.Scope, keyvault.Options{Credential: c.Credential(), Transport: c.Transport()})
		r.must(err)
		r.Store, r.Rules, r.other, r.note = vault, keyvault.Rules, c.Vault("my-vault"), keyvault.ContentType
	}
	r.Address = location
	r.set = lifecycle.Set{Manager: r.Manager, Timeout: time.Minute}
	r.Address.Name += "db"
	r.spec = lifecycle.Spec{IfExists: lifecycle.Fail, OnDrift: lifecycle.Revert, OnDestroy: lifecycle.Auto, Form: lifecycle.Sensitive, Value: store.NewValue("old")}
	c.Intercept(nil)
	r.must(r.converge(r.holder))
	return features[feature](r)
}

func TestPermissionsPage(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/guides/permissions.md"))
	if err != nil {
		t.Fatal(err)
	}
	tables, _, _ := strings.Cut(string(page), "\n## AWS")
	var rows int
	var section string
	ofPlan := map[store.Kind][]string{}
	for line := range strings.Lines(tables) {
		if strings.HasPrefix(line, "## ") {
			section = strings.TrimSpace(line)
		}
		cells := strings.Split(strings.Trim(line, "| \r\n"), " | ")
		if len(cells) != 3 || cells[0] == "Feature" {
			continue
		}
		feature := cells[0]
		if rows++; features[feature] == nil {
			t.Fatalf("no test runs %q", feature)
		}
		for kind, cell := range map[store.Kind]string{store.SSM: cells[1], store.KeyVault: cells[2]} {
			var given []string
			listed := strings.Split(strings.ReplaceAll(cell, "`", ""), ", ")
			switch {
			case cell == "-":
				continue
			case feature == "Plan":
				ofPlan[kind] = listed
			case section == "## Managing":
				given = ofPlan[kind]
			}
			t.Run(fmt.Sprint(kind, "/", feature), func(t *testing.T) {
				t.Parallel()
				c := cloud.Start(t)
				if err := tryFeature(t, c, kind, feature, slices.Concat(given, listed)); err != nil {
					t.Errorf("%v are not enough: %v", listed, err)
				}
				for i, action := range listed {
					if err := tryFeature(t, c, kind, feature, slices.Concat(given, listed[:i], listed[i+1:])); !errors.Is(err, store.ErrDenied) {
						t.Errorf("%s is not needed: %v", action, err)
					}
				}
			})
		}
	}
	if rows != len(features) {
		t.Errorf("the page has %d of the %d features", rows, len(features))
	}
}
