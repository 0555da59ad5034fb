package ssm

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

const (
	namesPerCall   = 10
	valuesInFilter = 50
	// smallestSearch is how many parameters must share their tags to be worth a call to DescribeParameters, whose quota
	// is far below that of ListTagsForResource.
	smallestSearch = 5
)

// batches are the calls that serve many parameters at once.
type batches struct {
	get, getDecrypted store.Batcher[string, *types.Parameter] // nil for one that is not there
	describe          store.Batcher[string, types.ParameterMetadata]
	search            store.Batcher[tagSearch, types.ParameterMetadata]
	delete            store.Batcher[string, struct{}]
}

// tagSearch asks whether a parameter has these tags, which are JSON.
type tagSearch struct{ name, tags string }

func searchFor(name string, tags store.Tags) tagSearch {
	encoded, _ := json.Marshal(tags)
	return tagSearch{name, string(encoded)}
}

func (s *Store) setUpBatches() {
	b := &s.batches
	b.get.Size, b.get.Call = namesPerCall, s.getMany(false)
	b.getDecrypted.Size, b.getDecrypted.Call = namesPerCall, s.getMany(true)
	b.delete.Size, b.delete.Call = namesPerCall, s.deleteMany
	b.search.Size, b.search.Call = valuesInFilter, s.searchMany
	b.describe.Size, b.describe.Call = valuesInFilter, func(ctx context.Context, names []string) (map[string]types.ParameterMetadata, error) {
		return s.describeMany(ctx, names, nil)
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (s *Store) getMany(decrypt bool) func(context.Context, []string) (map[string]*types.Parameter, error) {
	return func(ctx context.Context, names []string) (map[string]*types.Parameter, error) {
		output, err := amazon.Send(ctx, s.service.Call("ssm:GetParameters", ""), s.ssm.GetParameters, &awsssm.GetParametersInput{Names: distinct(names), WithDecryption: &decrypt})
		if err != nil {
			return nil, err
		}
		found := map[string]*types.Parameter{}
		for _, name := range output.InvalidParameters {
			found[name] = nil
		}
		for _, parameter := range output.Parameters {
			found[aws.ToString(parameter.Name)] = &parameter
		}
		return found, nil
	}
}

func (s *Store) deleteMany(ctx context.Context, names []string) (map[string]struct{}, error) {
	output, err := amazon.Send(ctx, s.service.Call("ssm:DeleteParameters", ""), s.ssm.DeleteParameters, &awsssm.DeleteParametersInput{Names: distinct(names)})
	if err != nil {
		return nil, err
	}
	deleted := map[string]struct{}{}
	for _, name := range output.DeletedParameters {
		deleted[name] = struct{}{}
	}
	return deleted, nil
}

// describeMany returns those of the parameters that the index shows with all of these tags.
func (s *Store) describeMany(ctx context.Context, names []string, tags store.Tags) (map[string]types.ParameterMetadata, error) {
	var spellings []string
	for _, name := range distinct(names) {
		if spellings = append(spellings, name); !strings.HasPrefix(name, "/") {
			spellings = append(spellings, "/"+name)
		}
	}
	found := map[string]types.ParameterMetadata{}
	for values := range slices.Chunk(spellings, valuesInFilter) {
		input := &awsssm.DescribeParametersInput{MaxResults: aws.Int32(valuesInFilter), ParameterFilters: []types.ParameterStringFilter{{Key: new("Name"), Option: new("Equals"), Values: values}}}
		for key, value := range tags {
			input.ParameterFilters = append(input.ParameterFilters, types.ParameterStringFilter{Key: new("tag:" + key), Values: []string{value}})
		}
		for more := true; more && len(found) < len(names); more = aws.ToString(input.NextToken) != "" {
			page, err := amazon.Send(ctx, s.service.Call("ssm:DescribeParameters", names[0]), s.ssm.DescribeParameters, input)
			if err != nil {
				return nil, err
			}
			for _, parameter := range page.Parameters {
				found[canonical(aws.ToString(parameter.Name))] = parameter
			}
			input.NextToken = page.NextToken
		}
	}
	return found, nil
}

// searchMany returns the parameters that have the expected tags, with one call for each distinct set of tags.
func (s *Store) searchMany(ctx context.Context, searches []tagSearch) (map[tagSearch]types.ParameterMetadata, error) {
	groups := map[string][]string{}
	for _, c := range searches {
		groups[c.tags] = append(groups[c.tags], c.name)
	}
	var mu sync.Mutex
	var calls errgroup.Group
	matched := map[tagSearch]types.ParameterMetadata{}
	for encoded, names := range groups {
		var tags store.Tags
		_ = json.Unmarshal([]byte(encoded), &tags)
		// A filter cannot ask for an empty value.
		if len(names) < smallestSearch || slices.Contains(slices.Collect(maps.Values(tags)), "") {
			continue
		}
		calls.Go(func() error {
			found, err := s.describeMany(ctx, names, tags)
			mu.Lock()
			defer mu.Unlock()
			for name, parameter := range found {
				matched[tagSearch{name, encoded}] = parameter
			}
			return err
		})
	}
	return matched, calls.Wait()
}
