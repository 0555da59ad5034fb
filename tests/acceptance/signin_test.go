package acceptance

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/standins"
)

// outside returns a stack that is not under the dev server, and whose every call goes to the stand-ins.
func (w *world) outside() (*stack, *standins.Services) {
	services := standins.Start(w.t)
	return newStack(w.t, w.tool, services.Environ()...), services
}

func signingIn(cloud string, lines ...string) string {
	return block(`provider "holdfast"`, block(cloud, lines...))
}

var (
	userKey    = fmt.Sprintf("access_key = \"user\"\nsecret_key = %q", standins.SecretKey)
	whoAtAWS   = ssm.lookup("data", "who", `name = "who"`) + block(`output "aws"`, "value = nonsensitive(data.holdfast_ssm_parameter.who.value)")
	whoAtAzure = keyVault.lookup("data", "who", `name = "who"`) + block(`output "azure"`, "value = nonsensitive(data.holdfast_key_vault_secret.who.value)")
)

func TestSignInArgumentsArrive(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		s, services := w.outside()
		s.setenv("AWS_CA_BUNDLE=")
		s.write("token", standins.FederatedToken+"\n")
		s.write("aws.ini", "[profile ci]\n")
		s.with(block(`provider "holdfast"`,
			block("aws", `profile = "ci"`, `shared_config_files = ["aws.ini"]`, `shared_credentials_files = ["none"]`, `region = "us-west-1"`, `sts_region = "us-west-2"`,
				"use_fips_endpoint = true", "skip_metadata_api_check = true", `allowed_account_ids = ["333333333333"]`,
				fmt.Sprintf("custom_ca_bundle = %q\nhttps_proxy = %q", services.CAFile, services.Proxy),
				block("endpoints", `ssm = "https://ssm.example"`),
				block("assume_role_with_web_identity", `role_arn = "arn:aws:iam::111111111111:role/ci"`, `web_identity_token_file = "token"`),
				block("assume_role", `role_arn = "arn:aws:iam::222222222222:role/hub"`),
				block("assume_role", `role_arn = "arn:aws:iam::333333333333:role/deploy"`, `session_name = "run"`, `duration = "1h"`, `external_id = "outside"`,
					`source_identity = "alice"`, `policy = "{}"`, `policy_arns = ["narrow"]`, `tags = { team = "shop" }`, `transitive_tag_keys = ["team"]`)),
			block("azure", `environment = "china"`, `client_id = "app"`, "use_oidc = true",
				fmt.Sprintf("tenant_id = %q\noidc_request_url = %q\noidc_request_token = %q\nado_pipeline_service_connection_id = %q",
					standins.Tenant, standins.DevOpsURL, standins.PipelineBearer, standins.ServiceConnection))),
			whoAtAWS, whoAtAzure)
		s.run("plan").says(`aws = "web > ci > hub > deploy"`, `azure = "app by DevOps"`)

		last := services.Requests("AssumeRole")[1]
		equal(t, "STS", last.Host, "sts-fips.us-west-2.amazonaws.com")
		equal(t, "SSM", services.Requests("GetParameter")[0].Host, "ssm.example")
		equal(t, "authority", services.Requests("token")[0].Host, "login.chinacloudapi.cn")
		for pair := range strings.FieldsSeq("RoleSessionName=run DurationSeconds=3600 ExternalId=outside SourceIdentity=alice Policy={} " +
			"PolicyArns.member.1.arn=narrow Tags.member.1.Value=shop TransitiveTagKeys.member.1=team") {
			name, value, _ := strings.Cut(pair, "=")
			equal(t, name, last.Form.Get(name), value)
		}
	})
}

func TestSignInGuards(t *testing.T) {
	in(t, ssm, func(t *testing.T, w *world) {
		s, services := w.outside()
		later := deferred("later", `"`+standins.Account+`"`, 0)
		for _, unknown := range []string{
			"forbidden_account_ids = [terraform_data.later.output]",
			block("assume_role", "role_arn = terraform_data.later.output"),
			block(`dynamic "assume_role"`, "for_each = toset([terraform_data.later.output])", block("content", "role_arn = assume_role.value")),
		} {
			s.with(later, signingIn("aws", userKey, unknown), w.secret("db", `value = "v"`)).run("plan").says("2 to add").omits("No role is assumed")
		}
		equal(t, "calls while settings are unknown", len(services.Requests()), 0)

		s.with(signingIn("aws", userKey, `forbidden_account_ids = ["`+standins.Account+`"]`, block("assume_role", "role_arn = null")), whoAtAWS).
			fails("plan").says("No role is assumed", "is in forbidden_account_ids").omits(standins.SecretKey)
		equal(t, "reads", len(services.Requests("GetParameter")), 0)
	})
}

// appRoleVariables makes a role with the policy "app", and returns its credentials as input variables.
func appRoleVariables(engine cloud.Engine) []string {
	engine.Allow("app", `path "secret/*" { capabilities = ["create", "read", "update", "patch", "delete"] }`)
	roleID, secretID := engine.AppRole("approle", map[string]any{"token_policies": "app"})
	return []string{"TF_VAR_role_id=" + roleID, "TF_VAR_secret_id=" + secretID}
}

func TestVaultSignInArgumentsArrive(t *testing.T) {
	in(t, vaultKV, func(_ *testing.T, w *world) {
		engine := w.cloud.KV("secret")
		server, _ := url.Parse(w.cloud.VaultAddress())
		secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(server))
		defer secure.Close()
		w.write("certs/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
		w.setenv(appRoleVariables(engine)...)
		jwt, token := engine.JWT("ci", "app"), engine.IssueToken("app")
		w.write("token", "\uFEFF"+token+"\r\n")
		w.setenv("VAULT_ADDR=", "VAULT_TOKEN=revoked", "TF_VAR_jwt="+jwt, "TF_VAR_token="+token)
		w.write("variables.tf", block(`variable "role_id"`)+block(`variable "secret_id"`)+block(`variable "jwt"`)+block(`variable "token"`))
		with := func(value string, lines ...string) *stack {
			return w.with(signingIn("vault", append(lines, fmt.Sprintf("address = %q", secure.URL))...), w.secret("db", fmt.Sprintf("value = %q", value)))
		}
		const trust = `ca_cert_file = "certs/ca.pem"`
		byRole := block("auth_login", `path = "auth/approle/login"`, "parameters = { role_id = var.role_id, secret_id = var.secret_id }")
		byJWT := block("auth_login_jwt", `mount = "ci"`, `role = "app"`, "jwt = var.jwt")

		with("1", trust, byRole).run("apply")
		with("2", `ca_cert_dir = "certs"`, `tls_server_name = "example.com"`, byJWT).run("apply")
		with("3", trust, block("auth_login_token_file", `filename = "token"`)).run("apply")
		with("4", trust, "token = var.token").run("apply")
		w.holds("db", "4", 4)

		with("4", trust).fails("plan").says("cannot sign in to Vault with the token in VAULT_TOKEN")
		with("4", trust, block("auth_login_jwt", `namespace = "team"`, "jwt = var.jwt")).fails("plan").says("a login at team/auth/jwt/login").omits(jwt)
		with("4", trust, byRole, byJWT).fails("plan").says("auth_login_jwt")
	})
}
