package devserver_test

import (
	"fmt"
	"slices"
	"testing"

	sm "github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
)

func TestSecretsManagerFindsByNameOrARN(t *testing.T) {
	c := connect(t)
	client, elsewhere := managerClient(c), sm.NewFromConfig(awsConfig(c.AWS, "eu-west-1"))
	arn, confusing := create(t, client, "a"), create(t, client, "my-secret")
	partial := func(arn string) string { return arn[:len(arn)-len("-AbCdEf")] }
	const missing = "ResourceNotFoundException"
	for id, want := range map[string]string{
		"a": "", arn: "", partial(arn): "", "my-secret": "", confusing: "",
		partial(confusing): missing, partial(arn) + "-000000": missing, "A": missing, "a b": "ValidationException",
	} {
		if got := awsCode(current(t, client, id)); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
	equal(t, awsCode(current(t, elsewhere, "a")), missing)
	equal(t, awsCode(current(t, client, partial(create(t, elsewhere, "a")))), missing)
}

func TestSecretsManagerSelectsVersions(t *testing.T) {
	client := managerClient(connect(t))
	read := func(id, stage *string) (*sm.GetSecretValueOutput, error) {
		return client.GetSecretValue(t.Context(), &sm.GetSecretValueInput{SecretId: new("a"), VersionId: id, VersionStage: stage})
	}
	equal(t, must(client.CreateSecret(t.Context(), &sm.CreateSecretInput{Name: new("a")})).VersionId, nil)
	equal(t, must(describeSecret(t, client, "a")).VersionIdsToStages, nil)
	failsWith(t, errOf(read(nil, nil)), "ResourceNotFoundException: Secrets Manager can't find the specified secret value for staging label: AWSCURRENT")

	must(putVersion(t, client, "a", 1))
	must(putVersion(t, client, "a", 2))
	must(client.PutSecretValue(t.Context(), &sm.PutSecretValueInput{SecretId: new("a"), SecretBinary: []byte{0, 255}}))
	equal(t, must(read(nil, nil)).SecretBinary, []byte{0, 255})
	equal(t, must(read(nil, nil)).SecretString, nil)
	equal(t, *must(read(token(1), nil)).SecretString, "1")
	equal(t, *must(read(nil, new("AWSPREVIOUS"))).SecretString, "2")
	equal(t, *must(read(token(2), new("AWSPREVIOUS"))).SecretString, "2")
	equal(t, awsCode(read(token(1), new("AWSPREVIOUS"))), "InvalidRequestException")
	failsWith(t, errOf(read(token(9), nil)), "secret value for VersionId: "+*token(9))

	for deprecated, want := range map[bool]int{false: 2, true: 3} {
		dates := map[int64]bool{}
		for pager := sm.NewListSecretVersionIdsPaginator(client, &sm.ListSecretVersionIdsInput{SecretId: new("a"), IncludeDeprecated: &deprecated, MaxResults: new(int32(2))}); pager.HasMorePages(); {
			for _, v := range must(pager.NextPage(t.Context())).Versions {
				dates[v.CreatedDate.UnixNano()] = true
			}
		}
		equal(t, len(dates), want)
	}
}

func TestSecretsManagerBatch(t *testing.T) {
	client := managerClient(connect(t))
	outcomes := func(input sm.BatchGetSecretValueInput) map[string]string {
		got := map[string]string{}
		for pager := sm.NewBatchGetSecretValuePaginator(client, &input); pager.HasMorePages(); {
			out := must(pager.NextPage(t.Context()))
			for _, v := range out.SecretValues {
				got[*v.Name] = *v.SecretString
			}
			for _, e := range out.Errors {
				got[*e.SecretId] = *e.ErrorCode
			}
		}
		return got
	}
	create(t, client, "a1")
	arn := create(t, client, "a2")
	must(client.DeleteSecret(t.Context(), &sm.DeleteSecretInput{SecretId: new(create(t, client, "a3"))}))
	must(client.CreateSecret(t.Context(), &sm.CreateSecretInput{Name: new("bare")}))

	equal(t, outcomes(sm.BatchGetSecretValueInput{SecretIdList: []string{"a1", arn, "a3", "bare", "missing"}}), map[string]string{
		"a1": "1", "a2": "1", "a3": "InvalidRequestException", "bare": "ResourceNotFoundException", "missing": "ResourceNotFoundException",
	})
	equal(t, outcomes(sm.BatchGetSecretValueInput{Filters: having("name", "a"), MaxResults: new(int32(1))}), map[string]string{"a1": "1", "a2": "1"})
	for _, input := range []sm.BatchGetSecretValueInput{
		{},
		{SecretIdList: []string{"a1"}, Filters: having("name", "a")},
		{SecretIdList: []string{"a1"}, MaxResults: new(int32(1))},
	} {
		equal(t, awsCode(client.BatchGetSecretValue(t.Context(), &input)), "InvalidParameterException")
	}
	equal(t, awsCode(client.BatchGetSecretValue(t.Context(), &sm.BatchGetSecretValueInput{SecretIdList: slices.Repeat([]string{"a1"}, 21)})), "ValidationException")
}

func TestSecretsManagerFiltersAndSorts(t *testing.T) {
	client := managerClient(connect(t))
	create(t, client, "web/key", "team", "front")
	create(t, client, "app/db", "team", "core", "env", "prod")
	create(t, client, "app/api")
	create(t, client, "App")
	must(client.UpdateSecret(t.Context(), &sm.UpdateSecretInput{SecretId: new("app/db"), Description: new("Main database")}))

	for _, test := range []struct {
		input sm.ListSecretsInput
		want  string
	}{
		{sm.ListSecretsInput{}, "[web/key app/db app/api App]"},
		{sm.ListSecretsInput{SortOrder: types.SortOrderTypeDesc}, "[App app/api app/db web/key]"},
		{sm.ListSecretsInput{SortBy: types.SortByTypeLastChangedDate}, "[web/key app/api App app/db]"},
		{sm.ListSecretsInput{SortBy: types.SortByTypeName, Filters: having("name", "web", "app/", "app/d", "x")}, "[app/api app/db web/key]"},
		{sm.ListSecretsInput{SortOrder: types.SortOrderTypeAsc, Filters: having("name", "app")}, "[app/db app/api]"},
		{sm.ListSecretsInput{Filters: having("name", "app", "web", "none")}, "[web/key app/db app/api]"},
		{sm.ListSecretsInput{Filters: having("name", "!app")}, "[web/key App]"},
		{sm.ListSecretsInput{Filters: having("name", "app", "!app/d")}, "[app/api]"},
		{sm.ListSecretsInput{Filters: having("tag-key", "te")}, "[web/key app/db]"},
		{sm.ListSecretsInput{Filters: append(having("tag-key", "team"), having("tag-value", "prod")...)}, "[app/db]"},
		{sm.ListSecretsInput{Filters: having("description", "main")}, "[app/db]"},
		{sm.ListSecretsInput{Filters: having("all", "DATA core")}, "[app/db]"},
		{sm.ListSecretsInput{Filters: having("owning-service", "rds")}, "[]"},
	} {
		for _, size := range []int32{1, 2, 100} {
			test.input.MaxResults = &size
			equal(t, fmt.Sprint(listNames(t, client, test.input)), test.want)
		}
	}
	for _, input := range []sm.ListSecretsInput{
		{MaxResults: new(int32(101))}, {Filters: having("size", "1")}, {Filters: having("name", "a*")}, {SortBy: "due"}, {SortOrder: "up"},
	} {
		equal(t, awsCode(client.ListSecrets(t.Context(), &input)), "ValidationException")
	}
	equal(t, awsCode(client.ListSecrets(t.Context(), &sm.ListSecretsInput{NextToken: new("?")})), "InvalidNextTokenException")

	// A name filter reads only what it matches, so one page is enough.
	page := must(client.ListSecrets(t.Context(), &sm.ListSecretsInput{Filters: having("name", "App", "web"), MaxResults: new(int32(2))}))
	equal(t, page.NextToken, nil)
	equal(t, page.SecretList[0].SecretVersionsToStages, map[string][]string{*token(1): {"AWSCURRENT"}})
}
