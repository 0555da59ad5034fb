package devserver_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
)

// run returns a program's output, or an error that holds its standard error.
func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(testenv.Environ(t), env...)
	out, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(exit.Stderr))
	}
	return strings.TrimSpace(string(out)), err
}

func TestAWSCLI(t *testing.T) {
	t.Parallel()
	program, c := testenv.AWSCLI.Path(t), connect(t)
	cli := func(line string) (string, error) {
		return run(t, []string{
			"AWS_ENDPOINT_URL=" + c.AWS.Endpoint,
			"AWS_ACCESS_KEY_ID=" + c.AWS.AccessKeyID,
			"AWS_SECRET_ACCESS_KEY=" + c.AWS.SecretAccessKey,
			"AWS_DEFAULT_OUTPUT=text",
		}, program, strings.Fields(line)...)
	}
	fill(t, ssmClient(c), "/app/filler-", 12)

	for _, step := range []struct{ line, want string }{
		{"sts get-caller-identity --query Account", "000000000000"},
		{"ssm put-parameter --name /app/db --type SecureString --value pässword --tags Key=team,Value=core", "Standard\t1"},
		{"ssm get-parameter --name /app/db:1 --with-decryption --query Parameter.Value", "pässword"},
		{"ssm get-parameters-by-path --path /app --query length(Parameters) --output json", "13"},
		{"ssm describe-parameters --parameter-filters Key=tag:team,Values=core --query Parameters[].[Name,KeyId]", "/app/db\talias/aws/ssm"},
		{"secretsmanager create-secret --name app/db --secret-string pässword --tags Key=team,Value=core --query Name", "app/db"},
		{"secretsmanager batch-get-secret-value --filters Key=tag-key,Values=team --query SecretValues[].SecretString", "pässword"},
	} {
		got, err := cli(step.line)
		if err != nil || got != step.want {
			t.Errorf("aws %s: got %q and %v, want %q", step.line, got, err, step.want)
		}
	}
	failsWith(t, errOf(cli("ssm get-parameter --name /app/missing")), "(ParameterNotFound)")
	failsWith(t, errOf(cli("secretsmanager get-secret-value --secret-id missing")), "can't find the specified secret")
	failsWith(t, errOf(cli("s3api list-buckets")), "holdfast dev does not serve s3")
}

func TestAzurePythonSDK(t *testing.T) {
	t.Parallel()
	program, c := testenv.Python.Path(t), connect(t).Azure
	ca := filepath.Join(t.TempDir(), "ca.pem")
	equal(t, os.WriteFile(ca, []byte(c.CA), 0o600), nil)

	out, err := run(t, []string{
		"AZURE_AUTHORITY_HOST=" + c.Endpoint,
		"AZURE_TENANT_ID=" + c.TenantID,
		"AZURE_CLIENT_ID=" + c.ClientID,
		"AZURE_CLIENT_SECRET=" + c.ClientSecret,
		"REQUESTS_CA_BUNDLE=" + ca,
	}, program, filepath.Join("testdata", "keyvault_client.py"), c.Endpoint)
	equal(t, err, nil)
	equal(t, out, "ok")
}
