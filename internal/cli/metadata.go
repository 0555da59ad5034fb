package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// metadataFlags name settings and tags for the secrets that a command writes.
type metadataFlags struct{ settings, tags []string }

func (f *metadataFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.settings, "set", nil, "set `NAME=VALUE`, such as type=String, description or key_id; may be repeated")
	cmd.Flags().StringArrayVar(&f.tags, "tag", nil, "set the tag `KEY=VALUE`; may be repeated")
}

func (f *metadataFlags) parse(rules *store.Rules) (store.Metadata, error) {
	named := store.Metadata{Attrs: store.Attrs{}, Tags: store.Tags{}}
	kept := slices.DeleteFunc(slices.Sorted(maps.Keys(rules.Settings)), func(attr store.Attr) bool { return rules.Settings[attr].ForDelete })
	for _, pair := range f.settings {
		name, text, paired := strings.Cut(pair, "=")
		field := rules.Settings[store.Attr(name)]
		switch {
		case len(kept) == 0:
			return named, errors.New("a secret in this store has no settings\nUse --tag in place of --set")
		case !paired || !slices.Contains(kept, store.Attr(name)):
			return named, fmt.Errorf("--set needs NAME=VALUE, where NAME is one of %q", kept)
		}
		// An empty value clears a setting that can be cleared.
		if _, err := field.Parse(text); err != nil && (text != "" || field.Permanent) {
			return named, fmt.Errorf("--set %s: %w", name, err)
		}
		named.Attrs[store.Attr(name)] = text
	}
	for _, pair := range f.tags {
		key, value, paired := strings.Cut(pair, "=")
		if !paired {
			return named, errors.New("--tag needs KEY=VALUE")
		}
		if err := lifecycle.CheckTag(rules, key, value); err != nil {
			return named, fmt.Errorf("--tag %s: %w", key, err)
		}
		named.Tags[key] = value
	}
	return named, nil
}

// settable adds a hint about --set to an error whose advice is written as a Terraform argument.
func settable(err error) error {
	if problem, found := errors.AsType[*store.Problem](err); found && problem.AdvisesSetting {
		return withHint(err, "here, a setting is given as --set NAME=VALUE")
	}
	return err
}
