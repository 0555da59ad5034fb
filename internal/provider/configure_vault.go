package provider

import (
	"cmp"
	"errors"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/connect"
)

func vaultBlock() schema.Block {
	namespace := textOption("The namespace of the auth method, from the root. Defaults to the provider's.")
	return schema.SingleNestedBlock{
		MarkdownDescription: "Vault or OpenBao. What is not set here comes from the `VAULT_*` variables. See [Signing in](guides/sign-in.md#vault).",
		Attributes: map[string]schema.Attribute{
			"address":         textOption("The server's URL."),
			"namespace":       textOption("The namespace that resources' own are relative to."),
			"token":           secretOption("A token."),
			"ca_cert_file":    textOption("A PEM file with the certificates to trust in place of the system's."),
			"ca_cert_dir":     textOption("A folder of such files."),
			"tls_server_name": textOption("The name to expect in the server's certificate."),
		},
		Blocks: map[string]schema.Block{
			"auth_login": schema.SingleNestedBlock{
				MarkdownDescription: "Signs in with AppRole, or any other method that takes fixed parameters.",
				Attributes: map[string]schema.Attribute{
					"path":       textOption("Where to sign in, such as `auth/approle/login`."),
					"namespace":  namespace,
					"parameters": schema.MapAttribute{ElementType: types.StringType, Optional: true, Sensitive: true, MarkdownDescription: "What to send, such as `role_id` and `secret_id`."},
				},
			},
			"auth_login_jwt": schema.SingleNestedBlock{
				MarkdownDescription: "Signs in with a JSON Web Token.",
				Attributes: map[string]schema.Attribute{
					"role":      textOption("The role."),
					"jwt":       secretOption("The token. Defaults to `TERRAFORM_VAULT_AUTH_JWT`."),
					"mount":     textOption("Where the method is mounted, `jwt` by default."),
					"namespace": namespace,
				},
			},
			"auth_login_token_file": schema.SingleNestedBlock{
				MarkdownDescription: "Takes the token from a file, and reads that again when Vault rejects it.",
				Attributes:          map[string]schema.Attribute{"filename": textOption("The file. Defaults to `TERRAFORM_VAULT_TOKEN_FILENAME`.")},
			},
		},
	}
}

func vaultSettings(block object) (connect.Vault, error) {
	settings := connect.Vault{
		Address: block.text("address"), Namespace: block.text("namespace"), Token: block.text("token"),
		CACertFile: block.text("ca_cert_file"), CACertDir: block.text("ca_cert_dir"), TLSServerName: block.text("tls_server_name"),
	}
	err := block.atMostOne("auth_login", "auth_login_jwt", "auth_login_token_file")
	switch {
	case block.set("auth_login"):
		login := block.nested("auth_login")
		settings.Login = &connect.VaultLogin{Path: login.text("path"), Namespace: login.text("namespace"), Parameters: login.tags("parameters")}
		if !login.set("path") {
			err = errors.New("auth_login needs a path, such as auth/approle/login")
		}
	case block.set("auth_login_jwt"):
		login := block.nested("auth_login_jwt")
		settings.Login = connect.JWTLogin(login.text("mount"), login.text("namespace"), login.text("role"), login.text("jwt"))
	case block.set("auth_login_token_file"):
		file := block.nested("auth_login_token_file")
		if settings.TokenFile = cmp.Or(file.text("filename"), os.Getenv("TERRAFORM_VAULT_TOKEN_FILENAME")); settings.TokenFile == "" && !file.unknown("filename") {
			err = errors.New("auth_login_token_file needs a filename")
		}
	}
	return settings, err
}
