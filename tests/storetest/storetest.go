// Package storetest is the conformance suite that every driver passes, wherever it is pointed.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Target is a store to test.
type Target struct {
	Store store.Store
	Rules *store.Rules
	// Prefix begins every name. The suite removes what it creates.
	Prefix string
	// Separator ends a prefix that can be listed.
	Separator string
	// Base are the settings that every secret needs, and Settings two values for each optional one.
	Base     store.Attrs
	Settings map[store.Attr][2]string
}

const everything = store.WithValue | store.WithAttrs | store.WithTags

// Run checks the contract of store.Store, and of the optional interfaces that the target has.
func Run(t *testing.T, target Target) {
	tests := map[string]func(secret){
		"missing":           missing,
		"round trip":        roundTrip,
		"taken":             taken,
		"versions":          versions,
		"conditional write": conditionalWrite,
		"tags":              tags,
		"list":              list,
		"many at once":      manyAtOnce,
		"delete":            deleteAndCreate,
	}
	for attr, values := range target.Settings {
		tests[string(attr)] = func(s secret) { setting(s, attr, values) }
	}
	if _, ok := target.Store.(store.Recycler); ok {
		tests["recover"], tests["purge"], tests["purge deleted"] = recoverDeleted, purge, purgeDeleted
	}
	if _, ok := target.Store.(store.MarkKeeper); ok {
		tests["tags of old versions"] = oldTags
	}
	if _, ok := target.Store.(store.Labeler); ok {
		tests["labels"] = labels
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
			s := secret{T: t, Target: target, ctx: ctx, name: target.Prefix + strings.ToLower(rand.Text()[:12])}
			t.Cleanup(func() {
				defer cancel()
				s.remove()
			})
			test(s)
		})
	}
}

// secret is one test's name in the target.
type secret struct {
	*testing.T
	Target
	ctx  context.Context
	name string
}

func (s secret) must(result store.Secret, err error) store.Secret {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
	return result
}

func (s secret) fails(err, kind error) {
	s.Helper()
	if !errors.Is(err, kind) {
		s.Fatalf("got %v, want %v", err, kind)
	}
}

func (s secret) tryCreate(value string, tags store.Tags) (store.Secret, error) {
	return s.Store.Create(s.ctx, s.name, store.NewValue(value), store.Metadata{Attrs: s.Base, Tags: tags})
}

func (s secret) tryRead() (store.Secret, error) {
	return s.Store.Read(s.ctx, store.Query{Name: s.name, Parts: everything})
}

// holds reads the secret and checks its value and version.
func (s secret) holds(value, version string) store.Secret {
	s.Helper()
	read := s.must(s.tryRead())
	if read.Value.Reveal() != value || read.Version != version {
		s.Fatalf("read %q at version %s, want %q at %s", read.Value.Reveal(), read.Version, value, version)
	}
	return read
}

func (s secret) remove() {
	current, err := s.tryRead()
	if err != nil {
		return
	}
	if recycler, ok := s.Store.(store.Recycler); ok {
		err = recycler.Purge(s.ctx, current)
	} else {
		err = s.Store.Delete(s.ctx, current, nil)
	}
	if err != nil && !errors.Is(err, store.ErrProtected) {
		s.Errorf("cleaning up: %v", err)
	}
}

func missing(s secret) {
	_, err := s.tryRead()
	s.fails(err, store.ErrNotFound)
	if versions, err := s.Store.Versions(s.ctx, s.name); len(versions) > 0 || err != nil && !errors.Is(err, store.ErrNotFound) {
		s.Errorf("it has the versions %v, %v", versions, err)
	}
	s.fails(s.Store.Delete(s.ctx, store.Secret{Name: s.name}, nil), nil)
}

func roundTrip(s secret) {
	current := s.must(s.tryCreate("first", nil))
	for _, value := range []string{
		"line\nbreaks\r\nand a final one\n", "  outer spaces\t", `a literal \n, "quotes" and $HOME`,
		"é e\u0301 \U0001F511", "file:///etc/hosts", `{"a":{"b":1}}`, strings.Repeat("x", 4096),
	} {
		written := s.must(s.Store.Write(s.ctx, current, store.NewValue(value), current.Metadata))
		current = s.holds(value, written.Version)
		if current.ID == "" || current.ID != written.ID || !current.Created.Equal(written.Created) || time.Since(current.Created).Abs() > time.Hour {
			s.Fatalf("wrote %+v, read %+v", written, current)
		}
	}
}

func taken(s secret) {
	first := s.must(s.tryCreate("first", store.Tags{"by": "first"}))
	_, err := s.tryCreate("second", store.Tags{"by": "second"})
	s.fails(err, store.ErrExists)
	if by := s.holds("first", first.Version).Tags["by"]; by != "first" {
		s.Errorf("the tag is now %q", by)
	}
}

func versions(s secret) {
	first := s.must(s.tryCreate("first", nil))
	second := s.must(s.Store.Write(s.ctx, first, store.NewValue("second"), first.Metadata))
	s.holds("second", second.Version)
	old := s.must(s.Store.Read(s.ctx, store.Query{Name: s.name, Version: first.Version, Parts: store.WithValue}))
	if first.Version == second.Version || old.Value.Reveal() != "first" {
		s.Errorf("version %s holds %q beside version %s", first.Version, old.Value.Reveal(), second.Version)
	}
	listed, err := s.Store.Versions(s.ctx, s.name)
	s.fails(err, nil)
	if len(listed) != 2 || listed[0].Created.Before(listed[1].Created) || listed[0].Value.Present() ||
		!slices.ContainsFunc(listed, func(v store.Secret) bool { return v.Version == first.Version }) {
		s.Errorf("the versions are %+v", listed)
	}
}

func tags(s secret) {
	current := s.must(s.tryCreate("value", store.Tags{"kept": "1", "changed": "1", "removed": "1"}))
	least := ""
	if s.Rules.CheckTag("added", least) != nil {
		least = "1"
	}
	for _, wanted := range []store.Tags{{"kept": "1", "changed": "2", "added": least}, {}} {
		s.must(s.Store.Edit(s.ctx, current, store.Metadata{Attrs: current.Attrs, Tags: wanted}))
		if current = s.holds("value", current.Version); !maps.Equal(current.Tags, wanted) {
			s.Errorf("got tags %v, want %v", current.Tags, wanted)
		}
	}
}

// setting sets, changes, carries over and clears one setting.
func setting(s secret, attr store.Attr, values [2]string) {
	tags := store.Tags{"kept": "1"}
	current := s.holds("value", s.must(s.tryCreate("value", tags)).Version)
	check := func(written store.Secret, want string) {
		s.Helper()
		current = s.holds(written.Value.Reveal(), written.Version)
		if !s.Rules.Settings[attr].Satisfies(current.Attrs[attr], want) || !maps.Equal(current.Tags, tags) {
			s.Fatalf("got %q and tags %v, want %q and %v", current.Attrs[attr], current.Tags, want, tags)
		}
	}
	edit := func(want string) {
		s.Helper()
		before, wanted := current, store.Overlay(current.Attrs, store.Attrs{attr: want})
		check(s.must(s.Store.Edit(s.ctx, before, store.Metadata{Attrs: wanted, Tags: tags})), want)
		if !current.Value.Equal(before.Value) || current.Version != before.Version && !s.Rules.Versions(before.Attrs, wanted) {
			s.Fatalf("setting it to %q changed the value, or added a version unannounced", want)
		}
	}
	edit(values[0])
	edit(values[1])
	check(s.must(s.Store.Write(s.ctx, current, store.NewValue("value2"), current.Metadata)), values[1])
	if !s.Rules.Settings[attr].Permanent {
		edit("")
	}
}

func deleteAndCreate(s secret) {
	s.fails(s.Store.Delete(s.ctx, s.must(s.tryCreate("first", store.Tags{"old": "1"})), nil), nil)
	_, err := s.tryRead()
	s.fails(err, store.ErrNotFound)
	created, err := s.tryCreate("second", nil)
	if recycler, ok := s.Store.(store.Recycler); ok {
		s.fails(err, store.ErrDeleted)
		s.must(recycler.Recover(s.ctx, s.name))
	} else if tags := s.holds("second", s.must(created, err).Version).Tags; len(tags) > 0 {
		s.Errorf("the new secret has the old one's tags: %v", tags)
	}
}

func recoverDeleted(s secret) {
	recycler := s.Store.(store.Recycler)
	_, err := recycler.Recover(s.ctx, s.name)
	s.fails(err, store.ErrNotFound)

	first := s.must(s.tryCreate("first", nil))
	s.fails(s.Store.Delete(s.ctx, first, nil), nil)
	s.must(recycler.Recover(s.ctx, s.name)) // while the delete is still under way
	recovered := s.holds("first", first.Version)
	s.holds("second", s.must(s.Store.Write(s.ctx, recovered, store.NewValue("second"), recovered.Metadata)).Version)
}

// purgeDeleted finds a deleted secret, once the store shows it so, and purges it.
func purgeDeleted(s secret) {
	recycler := s.Store.(store.Recycler)
	first := s.must(s.tryCreate("first", store.Tags{"kept": "1"}))
	_, err := recycler.Deleted(s.ctx, s.name)
	s.fails(err, store.ErrNotFound)
	s.fails(s.Store.Delete(s.ctx, first, nil), nil)
	var deleted store.Secret
	s.fails(store.Retry(s.ctx, func() error {
		if deleted, err = recycler.Deleted(s.ctx, s.name); errors.Is(err, store.ErrNotFound) {
			return store.Temporary(err)
		}
		return err
	}), nil)
	if deleted.Version != first.Version || deleted.Tags["kept"] != "1" {
		s.Errorf("it was deleted at version %s with one tag, and shows as %+v", first.Version, deleted)
	}
	if err := recycler.Purge(s.ctx, deleted); !errors.Is(err, store.ErrProtected) {
		s.fails(err, nil)
		s.must(s.tryCreate("second", nil))
	}
}

func purge(s secret) {
	err := s.Store.(store.Recycler).Purge(s.ctx, s.must(s.tryCreate("first", nil)))
	created, createErr := s.tryCreate("second", nil)
	if errors.Is(err, store.ErrProtected) {
		s.fails(createErr, store.ErrDeleted)
		return
	}
	s.fails(err, nil)
	s.holds("second", s.must(created, createErr).Version)
}

func oldTags(s secret) {
	first := s.must(s.tryCreate("first", store.Tags{"on": "first"}))
	second := s.must(s.Store.Write(s.ctx, first, store.NewValue("second"), store.Metadata{Attrs: first.Attrs}))
	s.must(s.Store.Edit(s.ctx, first, store.Metadata{Attrs: first.Attrs, Tags: store.Tags{"on": "edited"}}))
	listed, err := s.Store.Versions(s.ctx, s.name)
	s.fails(err, nil)
	got := map[string]string{}
	for _, version := range listed {
		got[version.Version] = version.Tags["on"]
	}
	if want := map[string]string{first.Version: "edited", second.Version: ""}; !maps.Equal(got, want) {
		s.Errorf("got %v, want %v", got, want)
	}
	s.holds("second", second.Version)
}

func labels(s secret) {
	labeler := s.Store.(store.Labeler)
	labelled := func() (store.Secret, error) { return s.Store.Read(s.ctx, store.Query{Name: s.name, Label: "stable"}) }
	first := s.must(s.tryCreate("first", nil))
	second := s.must(s.Store.Write(s.ctx, first, store.NewValue("second"), first.Metadata))
	s.fails(labeler.Label(s.ctx, s.name, "stable", "99"), store.ErrNotFound)
	for _, version := range []string{second.Version, first.Version} {
		s.fails(labeler.Label(s.ctx, s.name, "stable", version), nil)
		if got := s.must(labelled()).Version; got != version {
			s.Errorf("the label is on %s, want %s", got, version)
		}
	}
	s.fails(labeler.Unlabel(s.ctx, s.name, "stable", second.Version), nil)
	s.must(labelled())
	s.fails(labeler.Unlabel(s.ctx, s.name, "stable", first.Version), nil)
	_, err := labelled()
	s.fails(err, store.ErrNotFound)
}

// children creates secrets below this one's name, each with its number as value and the same tag.
func (s secret) children(count int) []store.Secret {
	created := make([]store.Secret, count)
	s.each(count, func(i int) (err error) {
		child := s
		child.name += s.Separator + strconv.Itoa(i)
		s.Cleanup(child.remove)
		created[i], err = child.tryCreate(strconv.Itoa(i), store.Tags{"same": "1"})
		return err
	})
	return created
}

func (s secret) each(count int, do func(i int) error) {
	s.Helper()
	var group errgroup.Group
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	s.fails(group.Wait(), nil)
}

func list(s secret) {
	sibling := s
	sibling.name += "x"
	s.Cleanup(sibling.remove)
	s.must(sibling.tryCreate("v", nil))
	want := map[string]bool{}
	for _, child := range s.children(12) {
		want[child.Name] = true
	}
	for _, parts := range []store.Parts{0, store.WithAttrs, store.WithValue} {
		listed, err := s.Store.List(s.ctx, s.name+s.Separator, parts)
		s.fails(err, nil)
		got := map[string]bool{}
		for _, secret := range listed {
			got[secret.Name] = true
		}
		if !maps.Equal(got, want) {
			s.Errorf("with parts %b got %v, want %v", parts, got, want)
		}
	}
}

// manyAtOnce checks that concurrent calls, which a driver may join, each get their own answer.
func manyAtOnce(s secret) {
	const count, retagged, rewritten, deleted = 12, 3, 5, 7
	created := s.children(count)
	s.must(s.Store.Edit(s.ctx, created[retagged], store.Metadata{Attrs: created[retagged].Attrs, Tags: store.Tags{"same": "2"}}))
	s.must(s.Store.Write(s.ctx, created[rewritten], store.NewValue("new"), created[rewritten].Metadata))
	s.fails(s.Store.Delete(s.ctx, created[deleted], nil), nil)
	s.each(count, func(i int) error {
		read, err := s.Store.Read(s.ctx, store.Query{Name: created[i].Name, Parts: everything, Known: created[i].Stamp})
		if refresher, refreshes := s.Store.(store.Refresher); refreshes {
			read, _, err = refresher.Refresh(s.ctx, created[i], everything)
		}
		if errors.Is(err, store.ErrNotFound) != (i == deleted) ||
			i != deleted && ((read.Tags["same"] == "2") != (i == retagged) || (read.Value.Reveal() == strconv.Itoa(i)) == (i == rewritten)) {
			s.Errorf("secret %d is %+v, %v", i, read, err)
		}
		return nil
	})
}
