package devserver_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
)

// exhaust repeats a call until it fails, and returns how many succeeded and the failure's code.
func exhaust(call func() string) (admitted int, code string) {
	for ; admitted < 5000; admitted++ {
		if code = call(); code != "" {
			break
		}
	}
	return admitted, code
}

func TestSSMQuotas(t *testing.T) {
	server := start(t, devserver.Options{Quotas: true})
	c := server.Connection()
	client := ssmClient(c)
	write := func() string {
		return awsCode(client.PutParameter(t.Context(), &ssm.PutParameterInput{Name: new("/a"), Value: new("x"), Type: types.ParameterTypeString, Overwrite: new(true)}))
	}
	admitted, code := exhaust(write)
	equal(t, code, "ThrottlingException")
	equal(t, admitted >= 20, true)
	equal(t, must(get(t, client, "/a")).Version, int64(admitted)) // the refused call wrote nothing

	fill(t, ssm.NewFromConfig(awsConfig(c.AWS, "eu-west-1")), "/b", 20)
	for range 50 {
		must(client.ListTagsForResource(t.Context(), &ssm.ListTagsForResourceInput{ResourceType: types.ResourceTypeForTaggingParameter, ResourceId: new("/a")}))
	}
	must(sts.NewFromConfig(awsConfig(c.AWS, "us-east-1")).GetCallerIdentity(t.Context(), nil))
	server.Simulate(false, 0)
	fill(t, client, "/c", 30)

	equal(t, server.Calls(), map[string]int{"PutParameter": admitted + 51, "GetParameter": 1, "ListTagsForResource": 50, "GetCallerIdentity": 1})
	equal(t, server.Throttled(), map[string]int{"PutParameter": 1})
}

func TestSecretsManagerQuotas(t *testing.T) {
	server := start(t, devserver.Options{Quotas: true})
	client := managerClient(server.Connection())
	create(t, client, "a")
	admitted, code := exhaust(func() string { return awsCode(putVersion(t, client, "a", 2)) })
	equal(t, code, "ThrottlingException")
	equal(t, admitted >= 50, true)
	for range 200 {
		must(current(t, client, "a"))
	}
	equal(t, server.Throttled(), map[string]int{"PutSecretValue": 1})
}

func TestKeyVaultQuotas(t *testing.T) {
	server := start(t, devserver.Options{Quotas: true})
	client := vaultClient(server.Connection(), vaultURL)
	admitted, code := exhaust(func() string {
		return vaultCode(client.SetSecret(t.Context(), "a", azsecrets.SetSecretParameters{Value: new("x")}, nil))
	})
	equal(t, code, "429 Throttled")
	equal(t, admitted >= 300, true)
	must(client.GetSecret(t.Context(), "a", "", nil))
	equal(t, server.Calls(), map[string]int{"Challenge": 1, "SignIn": 2, "SetSecret": admitted + 1, "GetSecret": 1})

	other := vaultClient(server.Connection(), "https://other.vault.azure.net")
	for range 30 {
		set(t, other, "a", "x")
	}
	equal(t, server.Throttled(), map[string]int{"SetSecret": 1})
}
