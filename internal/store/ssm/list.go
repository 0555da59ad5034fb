package ssm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

const (
	// longWalk is how many pages a hurried listing reads before it also asks the index.
	longWalk        = 10
	parallelReads   = 20
	largestMetadata = 50 // the most that a page of descriptions or versions holds
)

// List implements store.Store, for a prefix that is a path. Only the index has the settings, and it has no values.
func (s *Store) List(ctx context.Context, prefix string, parts store.Parts) ([]store.Secret, error) {
	path := cmp.Or(strings.TrimSuffix(prefix, "/"), "/")
	var secrets []store.Secret
	var err error
	if parts.Has(store.WithAttrs) {
		secrets, err = s.index(ctx, path, s.ssm.DescribeParameters)
	}
	// DescribeParameters cannot be allowed for one path alone, so many roles lack it.
	if !parts.Has(store.WithAttrs) || errors.Is(err, store.ErrDenied) {
		secrets, err = s.walk(ctx, path, parts)
	}
	return slices.DeleteFunc(secrets, func(secret store.Secret) bool { return path != "/" && !strings.HasPrefix(secret.Name, prefix) }), err
}

// walk reads a path ten parameters at a time, and each page needs the token from the one before.
func (s *Store) walk(ctx context.Context, path string, parts store.Parts) ([]store.Secret, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var secrets []store.Secret
	overtaken := make(chan []store.Secret, 1)
	input := &awsssm.GetParametersByPathInput{Path: &path, Recursive: new(true), WithDecryption: new(parts.Has(store.WithValue)), MaxResults: aws.Int32(namesPerCall)}
	for pages := 0; pages == 0 || aws.ToString(input.NextToken) != ""; pages++ {
		if pages == longWalk && parts.Has(store.Hurried) {
			go func(seen []store.Secret) {
				if all, err := s.overtake(ctx, path, seen, parts); err == nil {
					overtaken <- all
					cancel()
				}
			}(slices.Clone(secrets))
		}
		page, err := amazon.Send(ctx, s.service.Call("ssm:GetParametersByPath", path), s.ssm.GetParametersByPath, input)
		if len(overtaken) > 0 {
			return <-overtaken, nil
		}
		if err != nil {
			return nil, err
		}
		for _, parameter := range page.Parameters {
			secrets = append(secrets, secretOf(aws.ToString(parameter.Name), parameter, parts))
		}
		input.NextToken = page.NextToken
	}
	return secrets, nil
}

var errIndexLags = errors.New("the index lacks a parameter that the walk has seen")

// overtake races a walk: the index names fifty parameters at a time, which can then be read all at once.
// Once throttled, the index is the slower way, so it gives up then.
func (s *Store) overtake(ctx context.Context, path string, seen []store.Secret, parts store.Parts) ([]store.Secret, error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	indexed, err := s.index(ctx, path, func(ctx context.Context, input *awsssm.DescribeParametersInput, _ ...func(*awsssm.Options)) (*awsssm.DescribeParametersOutput, error) {
		page, err := s.ssm.DescribeParameters(ctx, input)
		if err != nil {
			giveUp()
		}
		return page, err
	})
	if err != nil {
		return nil, err
	}
	unread := make(map[string]bool, len(indexed))
	for _, secret := range indexed {
		unread[secret.Name] = true
	}
	for _, secret := range seen {
		if !unread[secret.Name] {
			return nil, errIndexLags
		}
		delete(unread, secret.Name)
	}

	chunks := slices.Collect(slices.Chunk(slices.Collect(maps.Keys(unread)), namesPerCall))
	found := make([]map[string]*types.Parameter, len(chunks))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, names := range chunks {
		reads.Go(func() (err error) {
			found[i], err = s.getMany(parts.Has(store.WithValue))(ctx, names)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	for _, parameters := range found {
		for name, parameter := range parameters {
			if parameter != nil {
				seen = append(seen, secretOf(name, *parameter, parts))
			}
		}
	}
	return seen, nil
}

type describer func(context.Context, *awsssm.DescribeParametersInput, ...func(*awsssm.Options)) (*awsssm.DescribeParametersOutput, error)

// index describes everything under a path.
func (s *Store) index(ctx context.Context, path string, describe describer) ([]store.Secret, error) {
	var secrets []store.Secret
	input := &awsssm.DescribeParametersInput{
		MaxResults:       aws.Int32(largestMetadata),
		ParameterFilters: []types.ParameterStringFilter{{Key: new("Path"), Option: new("Recursive"), Values: []string{path}}},
	}
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		page, err := amazon.Send(ctx, s.service.Call("ssm:DescribeParameters", path), describe, input)
		if err != nil {
			return nil, err
		}
		for _, parameter := range page.Parameters {
			secrets = append(secrets, described(parameter))
		}
		input.NextToken = page.NextToken
	}
	return secrets, nil
}

func described(parameter types.ParameterMetadata) store.Secret {
	return store.Secret{
		Name:     aws.ToString(parameter.Name),
		ID:       aws.ToString(parameter.ARN),
		Stamp:    store.Stamp{Version: strconv.FormatInt(parameter.Version, 10), Created: aws.ToTime(parameter.LastModifiedDate)},
		Metadata: store.Metadata{Attrs: attrsOf(parameter)},
		Author:   aws.ToString(parameter.LastModifiedUser),
	}
}

// Versions implements store.Store.
func (s *Store) Versions(ctx context.Context, name string) ([]store.Secret, error) {
	var versions []store.Secret
	input := &awsssm.GetParameterHistoryInput{Name: &name, MaxResults: aws.Int32(largestMetadata)}
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		page, err := amazon.Send(ctx, s.service.Call("ssm:GetParameterHistory", name), s.ssm.GetParameterHistory, input)
		if err != nil {
			return nil, err
		}
		for _, v := range page.Parameters {
			version := described(types.ParameterMetadata{
				Name: &name, Version: v.Version, LastModifiedDate: v.LastModifiedDate, LastModifiedUser: v.LastModifiedUser,
				Type: v.Type, Tier: v.Tier, DataType: v.DataType, KeyId: v.KeyId, Description: v.Description, AllowedPattern: v.AllowedPattern, Policies: v.Policies,
			})
			version.Labels = v.Labels
			versions = append(versions, version)
		}
		input.NextToken = page.NextToken
	}
	slices.SortFunc(versions, func(a, b store.Secret) int { return cmp.Compare(number(b.Version), number(a.Version)) })
	return versions, nil
}
