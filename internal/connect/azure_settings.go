package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
)

// Azure says how to sign in to Azure. An empty setting is unset.
type Azure map[AzureSetting]string

// AzureSetting is named as azurerm's argument. Its variable is that in capitals, after ARM_.
type AzureSetting string

// The settings.
const (
	Environment               AzureSetting = "environment"
	TenantID                  AzureSetting = "tenant_id"
	SubscriptionID            AzureSetting = "subscription_id"
	ClientID                  AzureSetting = "client_id"
	ClientIDFile              AzureSetting = "client_id_file_path"
	ClientSecret              AzureSetting = "client_secret"
	ClientSecretFile          AzureSetting = "client_secret_file_path"
	ClientCertificate         AzureSetting = "client_certificate"
	ClientCertificateFile     AzureSetting = "client_certificate_path"
	ClientCertificatePassword AzureSetting = "client_certificate_password"
	UseOIDC                   AzureSetting = "use_oidc"
	OIDCToken                 AzureSetting = "oidc_token"
	OIDCTokenFile             AzureSetting = "oidc_token_file_path"
	OIDCRequestURL            AzureSetting = "oidc_request_url"
	OIDCRequestToken          AzureSetting = "oidc_request_token"
	ServiceConnectionID       AzureSetting = "ado_pipeline_service_connection_id"
	UseAKS                    AzureSetting = "use_aks_workload_identity"
	UseMSI                    AzureSetting = "use_msi"
	UseCLI                    AzureSetting = "use_cli"
)

// otherVariables are those of the Azure SDK and of pipelines, which come after azurerm's own.
var otherVariables = map[AzureSetting][]string{
	TenantID:                  {"AZURE_TENANT_ID"},
	ClientID:                  {"AZURE_CLIENT_ID"},
	ClientSecret:              {"AZURE_CLIENT_SECRET"},
	ClientCertificateFile:     {"AZURE_CLIENT_CERTIFICATE_PATH"},
	ClientCertificatePassword: {"AZURE_CLIENT_CERTIFICATE_PASSWORD"},
	OIDCTokenFile:             {"AZURE_FEDERATED_TOKEN_FILE"},
	OIDCRequestURL:            {"ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"},
	OIDCRequestToken:          {"ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"},
	ServiceConnectionID:       {"ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"},
}

// own returns a setting from its argument or its ARM_ variable.
func (a Azure) own(name AzureSetting) setting {
	found := cmp.Or(argument(string(name), a[name]), variable("ARM_"+strings.ToUpper(string(name))))
	if name != ClientCertificatePassword {
		found.value = strings.TrimSpace(found.value)
	}
	return found
}

func (a Azure) get(name AzureSetting) setting {
	return cmp.Or(a.own(name), variable(otherVariables[name]...))
}

// pair returns a value, and the path of a file that holds it. Either of them keeps other variables out.
func (a Azure) pair(value, file AzureSetting) (setting, setting) {
	if a.own(value).set() || a.own(file).set() {
		return a.own(value), a.own(file)
	}
	return a.get(value), a.get(file)
}

// is reports whether a flag is set, and to this.
func (a Azure) is(name AzureSetting, wanted bool) bool {
	value, err := strconv.ParseBool(a.get(name).value)
	return err == nil && value == wanted
}

// check refuses a flag that is misspelt, and settings that contradict the pod's.
func (a Azure) check(client setting) error {
	for _, name := range []AzureSetting{UseOIDC, UseAKS, UseMSI, UseCLI} {
		if flag := a.get(name); flag.set() && !a.is(name, true) && !a.is(name, false) {
			return fmt.Errorf("%s is %q: set it to true or false", flag.from, flag.value)
		}
	}
	if !a.is(UseAKS, true) {
		return nil
	}
	var errs []error
	for name, given := range map[AzureSetting]setting{TenantID: a.get(TenantID), ClientID: client, OIDCTokenFile: a.get(OIDCTokenFile)} {
		if pod := variable(otherVariables[name]...); pod.set() && pod.value != given.value {
			errs = append(errs, fmt.Errorf("%s differs from the pod's %s: remove it, or turn %s off", given.shown(), pod.shown(), UseAKS))
		}
	}
	return errors.Join(errs...)
}

// cloudAliases are azurerm's other names for the clouds.
var cloudAliases = map[string]string{"": "public", "global": "public", "usgovernmentl4": "usgovernment", "usgovernmentl5": "usgovernment", "dod": "usgovernment"}

func (a Azure) cloud() (keyvault.Cloud, error) {
	environment := a.get(Environment)
	name := strings.ToLower(environment.value)
	found, known := keyvault.Clouds[cmp.Or(cloudAliases[name], name)]
	if !known {
		return found, fmt.Errorf("the Azure environment %s is not one of %q", environment.shown(), slices.Sorted(maps.Keys(keyvault.Clouds)))
	}
	return found, nil
}
