package devserver_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
)

func set(t *testing.T, client *azsecrets.Client, name, value string) azsecrets.Secret {
	t.Helper()
	return must(client.SetSecret(t.Context(), name, azsecrets.SetSecretParameters{Value: &value}, nil)).Secret
}

func versionsOf(t *testing.T, client *azsecrets.Client, name string) (versions []string) {
	t.Helper()
	for pages := client.NewListSecretPropertiesVersionsPager(name, nil); pages.More(); {
		for _, item := range must(pages.NextPage(t.Context())).Value {
			versions = append(versions, item.ID.Version())
		}
	}
	return versions
}

// vaultCode is the error's status and innermost code, or empty for success.
func vaultCode[T any](_ T, err error) string {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	if err == nil {
		return ""
	} else if !ok {
		return err.Error()
	}
	var body struct {
		Error struct{ InnerError struct{ Code string } }
	}
	if err := json.NewDecoder(refusal.RawResponse.Body).Decode(&body); err != nil {
		return err.Error()
	}
	return fmt.Sprint(refusal.StatusCode, " ", cmp.Or(body.Error.InnerError.Code, refusal.ErrorCode))
}

func bearer(t testing.TB, c devenv.Azure, resource string) string {
	t.Helper()
	return must(azureCredential(c).GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{resource + "/.default"}})).Token
}

type azureReply struct {
	status          int
	challenge, body string
}

// sendAzure sends a line such as "GET /secrets" to vaultURL, with no SDK in between.
func sendAzure(t *testing.T, c devenv.Azure, token, line, body string) azureReply {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(t.Context(), method, vaultURL+path, strings.NewReader(body)))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := azureHTTP(c).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return azureReply{response.StatusCode, response.Header.Get("WWW-Authenticate"), string(must(io.ReadAll(response.Body)))}
}
