package ssm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsssm "github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
)

// largestMetadata is the most that a page of descriptions or versions holds.
const largestMetadata = 50

// List implements store.Store, for a prefix that is a path. Only the index has the settings, and it has no values.
func (s *Store) List(ctx context.Context, prefix string, parts store.Parts) ([]store.Secret, error) {
	path := cmp.Or(strings.TrimSuffix(prefix, "/"), "/")
	var secrets []store.Secret
	var err error
	if parts.Has(store.WithAttrs) {
		secrets, err = s.index(ctx, path)
	}
	// DescribeParameters cannot be allowed for one path alone, so many roles lack it.
	if !parts.Has(store.WithAttrs) || errors.Is(err, store.ErrDenied) {
		secrets, err = s.walk(ctx, path, parts)
	}
	return slices.DeleteFunc(secrets, func(secret store.Secret) bool { return path != "/" && !strings.HasPrefix(secret.Name, prefix) }), err
}

// walk reads a path ten parameters at a time. That is slower than the index, but it does not lag behind writes.
func (s *Store) walk(ctx context.Context, path string, parts store.Parts) ([]store.Secret, error) {
	var secrets []store.Secret
	input := &awsssm.GetParametersByPathInput{Path: &path, Recursive: new(true), WithDecryption: new(parts.Has(store.WithValue)), MaxResults: aws.Int32(namesPerCall)}
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		page, err := amazon.Send(ctx, s.service.Call("ssm:GetParametersByPath", path), s.ssm.GetParametersByPath, input)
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

// index describes everything under a path.
func (s *Store) index(ctx context.Context, path string) ([]store.Secret, error) {
	var secrets []store.Secret
	input := &awsssm.DescribeParametersInput{
		MaxResults:       aws.Int32(largestMetadata),
		ParameterFilters: []types.ParameterStringFilter{{Key: new("Path"), Option: new("Recursive"), Values: []string{path}}},
	}
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		page, err := amazon.Send(ctx, s.service.Call("ssm:DescribeParameters", path), s.ssm.DescribeParameters, input)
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
