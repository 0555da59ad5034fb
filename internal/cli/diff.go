package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/operations"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// difference is a key that differs between two locations.
type difference struct {
	Key    string `json:"key"`
	Status status `json:"status"`
	First  *shown `json:"first,omitempty"`
	Second *shown `json:"second,omitempty"`
}

type status string

const (
	onlyFirst  status = "only-first"
	onlySecond status = "only-second"
	differs    status = "differs"
	unreadable status = "unreadable"
)

func diffCommand() *cobra.Command {
	var out listing[difference]
	var withValues bool
	cmd := storeCommand(&cobra.Command{
		Use:   "diff LOCATION LOCATION",
		Short: "Compare the keys and values under two locations",
		Long: `Compare the keys and values under two locations, in any stores. The exit status is 0 if they are the same,
and 3 if they differ, or a disabled secret cannot be compared.`,
		Example: `  holdfast diff ssm:/app/prod ssm:/app/staging`,
		Args:    arguments("LOCATION", "LOCATION"),
	}, func(s *session, args []string) error {
		sets, values, err := s.values(args)
		if err != nil {
			return err
		}
		if len(values[0])+len(values[1]) == 0 {
			return errors.Join(emptyLocation(sets[0]), emptyLocation(sets[1]))
		}
		found := differences(values[0], inSpellingOf(values[0], values[1], sets), withValues)
		err = out.print(s, found, []string{"KEY", "STATUS", "FIRST", "SECOND"}, func(d difference) []string {
			return []string{d.Key, string(d.Status), valueCell(d.First), valueCell(d.Second)}
		})
		if err == nil && len(found) > 0 {
			return exitStatus(statusFinding)
		}
		return err
	})
	out.addFlag(cmd)
	cmd.Flags().BoolVar(&withValues, "values", false, "show the values that differ")
	return cmd
}

// inSpellingOf renames the keys of second to match first, where either store treats the two spellings as the same name.
func inSpellingOf(first, second map[string]store.Value, sets []operations.Location) map[string]store.Value {
	canonical := func(key string) string { return sets[0].Rules.Canonical(sets[1].Rules.Canonical(key)) }
	unmatched := map[string]string{}
	for key := range first {
		if !has(second, key) {
			unmatched[canonical(key)] = key
		}
	}
	respelled := make(map[string]store.Value, len(second))
	for _, key := range slices.Sorted(maps.Keys(second)) {
		spelling := key
		if other, alike := unmatched[canonical(key)]; alike && !has(first, key) {
			spelling = other
			delete(unmatched, canonical(key))
		}
		respelled[spelling] = second[key]
	}
	return respelled
}

func has(values map[string]store.Value, key string) bool {
	_, found := values[key]
	return found
}

func differences(first, second map[string]store.Value, withValues bool) []difference {
	keys := maps.Clone(first)
	maps.Copy(keys, second)
	var found []difference
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		d := difference{key, differs, revealed(first[key], withValues), revealed(second[key], withValues)}
		switch {
		case first[key].Equal(second[key]):
			continue
		case !has(second, key):
			d.Status = onlyFirst
		case !has(first, key):
			d.Status = onlySecond
		case !first[key].Present() || !second[key].Present():
			d.Status = unreadable
		}
		found = append(found, d)
	}
	return found
}
