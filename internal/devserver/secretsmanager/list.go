package secretsmanager

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/awsapi"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/paging"
)

const maxPage = 100

type pageInput struct {
	MaxResults *int
	NextToken  string
}

// scan yields the records beyond a key, or all of them when the key is empty.
type scan[T any] = func(after string) iter.Seq2[string, T]

func page[T any](in pageInput, maxSize int, records scan[T]) (found []T, next string, err error) {
	size := *cmp.Or(in.MaxResults, &maxSize)
	if err := checkBounds("maxResults", "value", size, 1, maxSize); err != nil {
		return nil, "", err
	}
	if found, next, err = paging.Page(paging.Request{Token: in.NextToken, Size: size, EmptyFirst: true}, records); err != nil {
		return nil, "", awsapi.Errorf("InvalidNextTokenException", "The NextToken value is invalid.")
	}
	return found, next, nil
}

type sortOrder string

var directions = map[sortOrder]database.Order{"": database.Ascending, "asc": database.Ascending, "desc": database.Descending}

type listInput struct {
	pageInput
	Filters                filters
	IncludePlannedDeletion bool
	SortBy                 order
	SortOrder              sortOrder
}

type listOutput struct {
	SecretList []listEntry
	NextToken  string `json:",omitempty"`
}

type listEntry struct {
	metadata
	Stages map[string][]stage `json:"SecretVersionsToStages,omitempty"`
}

func (r *region) listSecrets(in listInput) (*listOutput, error) {
	found, next, err := r.search(in, maxPage)
	out := &listOutput{[]listEntry{}, next}
	for _, s := range found {
		out.SecretList = append(out.SecretList, listEntry{s.metadata(), s.stagesByVersion()})
	}
	return out, err
}

// search reads one page's worth of secrets, and returns those of them that are wanted.
func (r *region) search(in listInput, maxSize int) (found []*secret, next string, err error) {
	candidates, err := r.candidates(in)
	if err = cmp.Or(err, in.Filters.check()); err != nil {
		return nil, "", err
	}
	found, next, err = page(in.pageInput, maxSize, candidates)
	return slices.DeleteFunc(found, func(s *secret) bool {
		return s.goneBy(r.Now) || s.Deletion != nil && !in.IncludePlannedDeletion || !in.Filters.pass(s)
	}), next, err
}

func (r *region) candidates(in listInput) (scan[*secret], error) {
	direction, known := directions[in.SortOrder]
	prefixes := in.Filters.namePrefixes()
	switch by := cmp.Or(in.SortBy, byCreation); {
	case !known:
		return nil, violation("sortOrder", "satisfy enum value set: [asc, desc]")
	case by == byName:
		return r.beginningWith(prefixes, direction), nil
	case in.SortBy == "" && in.SortOrder == "" && prefixes[0] != "":
		// A scan by name avoids reading the rest of the region. It runs backwards so that no client comes to rely on the order.
		return r.beginningWith(prefixes, database.Descending), nil
	case by == byCreation || by == byChange:
		return r.inOrder(by, direction), nil
	case by == byAccess:
		return nil, notServed("the dates of last access")
	}
	return nil, violation("sortBy", "satisfy enum value set: [%s, %s, %s, %s]", byCreation, byAccess, byChange, byName)
}

func (r *region) inOrder(by order, direction database.Order) scan[*secret] {
	return func(after string) iter.Seq2[string, *secret] {
		return func(yield func(string, *secret) bool) {
			for key, name := range r.index.Scan(by.prefix(), after, direction) {
				if s := r.secrets.Get(*name); s == nil || !yield(key, s) {
					return
				}
			}
		}
	}
}

// beginningWith takes sorted prefixes, none of which begins with another.
func (r *region) beginningWith(prefixes []string, direction database.Order) scan[*secret] {
	if direction == database.Descending {
		slices.Reverse(prefixes)
	}
	return func(after string) iter.Seq2[string, *secret] {
		return func(yield func(string, *secret) bool) {
			for _, prefix := range prefixes {
				if !strings.HasPrefix(after, prefix) && after != "" {
					continue // an earlier page finished with it
				}
				for name, s := range r.secrets.Scan(prefix, after, direction) {
					if !yield(name, s) {
						return
					}
				}
				after = ""
			}
		}
	}
}
