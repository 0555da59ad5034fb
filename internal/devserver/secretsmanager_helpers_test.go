package devserver_test

import (
	"fmt"
	"testing"

	sm "github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
)

func managerClient(c devenv.Connection) *sm.Client {
	return sm.NewFromConfig(awsConfig(c.AWS, "us-east-1"))
}

// token is a request token, and so a version's ID.
func token(n int) *string { return new(fmt.Sprintf("%032d", n)) }

// create makes a secret whose version token(1) holds "1", and returns its ARN.
func create(t *testing.T, client *sm.Client, name string, tagPairs ...string) string {
	t.Helper()
	return *must(client.CreateSecret(t.Context(), &sm.CreateSecretInput{Name: &name, SecretString: new("1"), ClientRequestToken: token(1), Tags: managerTags(tagPairs...)})).ARN
}

// putVersion writes the version token(n), which holds n.
func putVersion(t *testing.T, client *sm.Client, id string, n int, stages ...string) (*sm.PutSecretValueOutput, error) {
	return client.PutSecretValue(t.Context(), &sm.PutSecretValueInput{SecretId: &id, SecretString: new(fmt.Sprint(n)), ClientRequestToken: token(n), VersionStages: stages})
}

func current(t *testing.T, client *sm.Client, id string) (*sm.GetSecretValueOutput, error) {
	return client.GetSecretValue(t.Context(), &sm.GetSecretValueInput{SecretId: &id})
}

func describeSecret(t *testing.T, client *sm.Client, id string) (*sm.DescribeSecretOutput, error) {
	return client.DescribeSecret(t.Context(), &sm.DescribeSecretInput{SecretId: &id})
}

func listNames(t *testing.T, client *sm.Client, input sm.ListSecretsInput) (names []string) {
	t.Helper()
	for pager := sm.NewListSecretsPaginator(client, &input); pager.HasMorePages(); {
		for _, entry := range must(pager.NextPage(t.Context())).SecretList {
			names = append(names, *entry.Name)
		}
	}
	return names
}

func having(key types.FilterNameStringType, values ...string) []types.Filter {
	return []types.Filter{{Key: key, Values: values}}
}

func managerTags(pairs ...string) (list []types.Tag) {
	for _, tag := range tags(pairs...) {
		list = append(list, types.Tag{Key: tag.Key, Value: tag.Value})
	}
	return list
}
