package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// MarkPrefix begins the key of the tag with which a holder marks a secret. Its id follows.
const MarkPrefix = "holdfast-holder-"

// Role is the value of a mark.
type Role string

// An owner deletes the secret if it is the last holder to go. A guest leaves it.
const (
	Owner Role = "owner"
	Guest Role = "guest"
)

// Holders are the roles of a secret's holders, by id.
type Holders map[string]Role

// IDs returns the holders in a fixed order.
func (h Holders) IDs() []string { return slices.Sorted(maps.Keys(h)) }

func (h Holders) without(id string) Holders {
	others := maps.Clone(h)
	delete(others, id)
	return others
}

// promote makes sure that one of the holders is an owner.
func (h Holders) promote() {
	if len(h) > 0 && !slices.Contains(slices.Collect(maps.Values(h)), Owner) {
		h[h.IDs()[0]] = Owner
	}
}

// CheckTag refuses a tag that the store would, or that would pass for a mark.
func CheckTag(rules *store.Rules, key, value string) error {
	if strings.HasPrefix(strings.ToLower(key), MarkPrefix) {
		return fmt.Errorf("keys that begin with %s are holdfast's own", MarkPrefix)
	}
	return rules.CheckTag(key, value)
}

// MarksIn returns the holders that these tags mark.
func MarksIn(tags store.Tags) Holders {
	holders := Holders{}
	for key, role := range tags {
		if id, isMark := strings.CutPrefix(key, MarkPrefix); isMark {
			holders[id] = Role(role)
		}
	}
	return holders
}

// WithoutMarks returns the tags that are not marks.
func WithoutMarks(tags store.Tags) store.Tags {
	rest := store.Overlay(tags, nil)
	maps.DeleteFunc(rest, func(key, _ string) bool { return strings.HasPrefix(key, MarkPrefix) })
	return rest
}

// withMarks returns the tags with these marks and no others.
func withMarks(tags store.Tags, holders Holders) store.Tags {
	marked := WithoutMarks(tags)
	for id, role := range holders {
		marked[MarkPrefix+id] = string(role)
	}
	return marked
}

// holders returns who holds the secret. Where an outside write can drop the marks, they are those of
// the newest version that has any.
func (m Manager) holders(ctx context.Context, current store.Secret) (Holders, error) {
	holders := MarksIn(current.Tags)
	if len(holders) > 0 || !m.Rules.TagsPerVersion {
		return holders, nil
	}
	versions, err := m.Store.Versions(ctx, current.Name)
	if err != nil {
		return nil, fmt.Errorf("the current version of %s has no holder marks, and older ones cannot be checked for them: %w", m.Address, err)
	}
	var newest store.Secret
	for _, version := range versions {
		if len(holders) > 0 && version.Created.Before(newest.Created) {
			break
		}
		// Versions of the same age cannot be ordered, so all of them count.
		for id, role := range MarksIn(version.Tags) {
			if holders[id] != Owner {
				holders[id] = role
			}
			newest = version
		}
	}
	return holders, nil
}

// setHolders makes these the secret's only holders.
func (m Manager) setHolders(ctx context.Context, current store.Secret, holders Holders) (store.Secret, error) {
	if tags := withMarks(current.Tags, holders); !maps.Equal(tags, current.Tags) {
		edited, err := m.Store.Edit(ctx, current, store.Metadata{Attrs: current.Attrs, Tags: tags})
		return edited, m.explain(err)
	}
	return current, nil
}

// markLag is how long reads may take to show a change of marks.
const markLag = 30 * time.Second

// awaitMark returns once reads show that the holder's mark is on the secret, or off it, or show someone else's later
// write. The other half of a replacement follows at once, and would delete the secret on the word of the old marks.
func (m Manager) awaitMark(ctx context.Context, before, written store.Stamp, holder string, on bool) error {
	ctx, cancel := context.WithTimeout(ctx, markLag)
	defer cancel()
	return store.Retry(ctx, func() error {
		found, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Known: written, Parts: store.WithTags})
		_, marked := MarksIn(found.Tags)[holder]
		switch {
		case !on && Missing(err):
			return nil
		case err != nil || marked == on || !found.Is(before) && !found.Is(written):
			return err
		}
		return store.Temporary(fmt.Errorf("the store does not show the change to the holders of %s yet", m.Address))
	})
}

// forget takes a holder that has gone off the older versions, where holders would find it again.
// When it was the last, the marks of all who went before it go too.
func (m Manager) forget(ctx context.Context, current store.Secret, remaining Holders) error {
	if !m.Rules.TagsPerVersion {
		return nil
	}
	versions, err := m.Store.Versions(ctx, m.Address.Name)
	if err != nil {
		return err
	}
	for _, version := range versions {
		// While the current version has marks, holders looks no further back than its age.
		if version.Version == current.Version || len(remaining) > 0 && version.Created.Before(current.Created) {
			continue
		}
		marks := MarksIn(version.Tags)
		maps.DeleteFunc(marks, func(id string, _ Role) bool { return remaining[id] == "" })
		if _, err := m.setHolders(ctx, version, marks); err != nil {
			return err
		}
	}
	return nil
}

// Holders lists who holds the secret.
func (m Manager) Holders(ctx context.Context) (Holders, error) {
	current, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithTags})
	if err != nil {
		return nil, err
	}
	return m.holders(ctx, current)
}

// Release removes the mark of a holder that is gone, and returns those that remain. It never deletes
// the secret, and promotes nobody: whoever let go of it without a destroy meant it to stay.
func (m Manager) Release(ctx context.Context, id string) (Holders, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	current, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithTags})
	if err != nil {
		return nil, err
	}
	holders, err := m.holders(ctx, current)
	if err != nil {
		return nil, err
	}
	if _, holds := holders[id]; !holds {
		return nil, fmt.Errorf("%s has no holder %q\nIts holders are %q", m.Address, id, holders.IDs())
	}
	others := holders.without(id)
	if _, err := m.setHolders(ctx, current, others); err != nil {
		return nil, err
	}
	return others, m.forget(ctx, current, others)
}
