package keyvault

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

func block() schema.Block {
	return schema.SingleNestedBlock{
		MarkdownDescription: "Each argument defaults to the `ARM_*` variable of its name, and then to the Azure SDK's `AZURE_*` one. " +
			"The first of these that is set is used: certificate, secret, federated token, managed identity, the Azure CLI. " +
			"See [Signing in](guides/sign-in.md#azure).",
		Attributes: map[string]schema.Attribute{
			string(Environment):               tf.TextOption("`public` (the default), `usgovernment` or `china`."),
			string(TenantID):                  tf.TextOption("The tenant to sign in to."),
			string(SubscriptionID):            tf.TextOption("Picks one of the Azure CLI's accounts. It has no other use."),
			string(ClientID):                  tf.TextOption("The application, or a user-assigned managed identity."),
			string(ClientIDFile):              tf.TextOption("A file with the client ID."),
			string(ClientSecret):              tf.SecretOption("The application's secret."),
			string(ClientSecretFile):          tf.TextOption("A file with the application's secret."),
			string(ClientCertificate):         tf.SecretOption("The application's certificate and key, as PKCS#12 in base64."),
			string(ClientCertificateFile):     tf.TextOption("A PEM or PKCS#12 file with the application's certificate and key."),
			string(ClientCertificatePassword): tf.SecretOption("The PKCS#12 password."),
			string(UseOIDC):                   tf.FlagOption("`true` asks GitHub Actions or Azure DevOps for a federated token, if none is given. `false` ignores one that is."),
			string(OIDCToken):                 tf.SecretOption("A federated token."),
			string(OIDCTokenFile):             tf.TextOption("A file with a federated token. The Azure SDK's variable is `AZURE_FEDERATED_TOKEN_FILE`."),
			string(OIDCRequestURL):            tf.TextOption("Where to ask for a federated token. Defaults to the pipeline's own variable."),
			string(OIDCRequestToken):          tf.SecretOption("The bearer token for that request. Defaults to the pipeline's own variable."),
			string(ServiceConnectionID):       tf.TextOption("The Azure DevOps service connection to ask for."),
			string(UseAKS):                    tf.FlagOption("Use the tenant, client and token file that AKS gives the pod, and refuse others."),
			string(UseMSI):                    tf.FlagOption("Use the machine's managed identity. Off by default."),
			string(UseCLI):                    tf.FlagOption("Use the Azure CLI's sign-in when nothing else is set. On by default."),
		},
	}
}

func settingsOf(block tf.Object) Settings {
	settings := Settings{}
	for name := range block {
		settings[SettingName(name)] = block.Text(name)
	}
	return settings
}
