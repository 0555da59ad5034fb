package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/connect"
)

func azureBlock() schema.Block {
	return schema.SingleNestedBlock{
		MarkdownDescription: "Each argument defaults to the `ARM_*` variable of its name, and then to the Azure SDK's `AZURE_*` one. " +
			"The first of these that is set is used: certificate, secret, federated token, managed identity, the Azure CLI. " +
			"See [Signing in](guides/sign-in.md#azure).",
		Attributes: map[string]schema.Attribute{
			string(connect.Environment):               textOption("`public` (the default), `usgovernment` or `china`."),
			string(connect.TenantID):                  textOption("The tenant to sign in to."),
			string(connect.SubscriptionID):            textOption("Picks one of the Azure CLI's accounts. It has no other use."),
			string(connect.ClientID):                  textOption("The application, or a user-assigned managed identity."),
			string(connect.ClientIDFile):              textOption("A file with the client ID."),
			string(connect.ClientSecret):              secretOption("The application's secret."),
			string(connect.ClientSecretFile):          textOption("A file with the application's secret."),
			string(connect.ClientCertificate):         secretOption("The application's certificate and key, as PKCS#12 in base64."),
			string(connect.ClientCertificateFile):     textOption("A PEM or PKCS#12 file with the application's certificate and key."),
			string(connect.ClientCertificatePassword): secretOption("The PKCS#12 password."),
			string(connect.UseOIDC):                   flagOption("`true` asks GitHub Actions or Azure DevOps for a federated token, if none is given. `false` ignores one that is."),
			string(connect.OIDCToken):                 secretOption("A federated token."),
			string(connect.OIDCTokenFile):             textOption("A file with a federated token. The Azure SDK's variable is `AZURE_FEDERATED_TOKEN_FILE`."),
			string(connect.OIDCRequestURL):            textOption("Where to ask for a federated token. Defaults to the pipeline's own variable."),
			string(connect.OIDCRequestToken):          secretOption("The bearer token for that request. Defaults to the pipeline's own variable."),
			string(connect.ServiceConnectionID):       textOption("The Azure DevOps service connection to ask for."),
			string(connect.UseAKS):                    flagOption("Use the tenant, client and token file that AKS gives the pod, and refuse others."),
			string(connect.UseMSI):                    flagOption("Use the machine's managed identity. Off by default."),
			string(connect.UseCLI):                    flagOption("Use the Azure CLI's sign-in when nothing else is set. On by default."),
		},
	}
}

func azureSettings(block object) connect.Azure {
	settings := connect.Azure{}
	for name := range block {
		settings[connect.AzureSetting(name)] = block.text(name)
	}
	return settings
}
