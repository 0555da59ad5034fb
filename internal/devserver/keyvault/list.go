package keyvault

import (
	"cmp"
	"fmt"
	"iter"
	"net/url"
	"strconv"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/database"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver/paging"
)

const maxPageSize = 25

type page struct {
	Value    []*bundle `json:"value"`
	NextLink *string   `json:"nextLink"`
}

func (v *vault) listSecrets(req request) (*page, error) {
	return v.listNames(req, func(s *secret) bool { return s.Phase == live })
}

func (v *vault) listDeleted(req request) (*page, error) {
	return v.listNames(req, (*secret).showsAsDeleted)
}

func (v *vault) listNames(req request, wanted func(*secret) bool) (*page, error) {
	return list(v.host, req, v.names, func(s *secret) *bundle {
		if !wanted(s) {
			return nil
		}
		item := v.describeNewest(s)
		item.ID = v.host.url("secrets", s.Name)
		return item
	})
}

// names skips the records of purged secrets, so that they add no pages to a listing.
func (v *vault) names(after string) iter.Seq2[string, *secret] {
	return func(yield func(string, *secret) bool) {
		for key, s := range v.secrets.Scan("", after, database.Ascending) {
			if s.advance(v.now); s.Phase != absent && !yield(key, s) {
				return
			}
		}
	}
}

// listVersions is in the order of the ids, which says nothing of age.
func (v *vault) listVersions(req request) (*page, error) {
	s := v.find(req.name)
	if s.Phase != live {
		return &page{Value: []*bundle{}}, nil
	}
	versions := func(after string) iter.Seq2[string, *version] {
		return v.versions.Scan(versionKey(s.Name, ""), after, database.Ascending)
	}
	return list(v.host, req, versions, func(stored *version) *bundle {
		return v.describe(s, stored.Metadata)
	})
}

// list answers with a page of the records that scan yields, except those for which describe returns nil.
func list[T any](h host, req request, scan func(after string) iter.Seq2[string, *T], describe func(*T) *bundle) (*page, error) {
	query := req.url.Query()
	size, err := strconv.Atoi(cmp.Or(query.Get("maxresults"), strconv.Itoa(maxPageSize)))
	if err != nil || size < 1 || size > maxPageSize {
		return nil, badParameter("maxresults must be between 1 and %d.", maxPageSize)
	}
	records, next, err := paging.Page(paging.Request{Token: query.Get("$skiptoken"), Size: size, EmptyFirst: true}, scan)
	if err != nil {
		return nil, badParameter("$skiptoken is not valid.")
	}
	out := &page{Value: []*bundle{}}
	for _, record := range records {
		if item := describe(record); item != nil {
			out.Value = append(out.Value, item)
		}
	}
	if next != "" {
		out.NextLink = new(fmt.Sprintf("%s%s?api-version=%s&$skiptoken=%s&maxresults=%d",
			h.withPort().url(), req.url.Path, url.QueryEscape(query.Get("api-version")), next, size))
	}
	return out, nil
}
