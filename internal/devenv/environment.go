package devenv

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cloudVariables matches the names that may sign a client in to a real cloud or send it there. It matches whole
// prefixes, because SDKs keep adding to them. It must mean the same to Go and to awk.
const cloudVariables = `^((AWS|ARM|AZURE|MSI|VAULT|BAO|TERRAFORM_VAULT)_[A-Za-z0-9_]*|IDENTITY_(ENDPOINT|HEADER)|IMDS_ENDPOINT)$`

var cloudVariable = regexp.MustCompile(cloudVariables)

// preferences are the cloud variables that are carried over, besides the region.
var preferences = []string{"ARM_ENVIRONMENT", "AWS_DEFAULT_OUTPUT", "AWS_MAX_ATTEMPTS", "AWS_PAGER", "AWS_RETRY_MODE"}

// Environment points the provider and the official clients at one dev server, and takes away their
// means of signing in anywhere else.
type Environment struct {
	dir    string
	values map[string]string
}

// NewEnvironment makes the environment for a server, with this process's region and preferences. It
// writes the files that variables name to dir, which must be private and is the caller's to remove.
func NewEnvironment(dir string, connection Connection) (*Environment, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
	env := &Environment{dir: dir, values: map[string]string{
		"AWS_REGION":                region,
		"AWS_DEFAULT_REGION":        region,
		"AWS_ENDPOINT_URL":          connection.AWS.Endpoint,
		"AWS_ACCESS_KEY_ID":         connection.AWS.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY":     connection.AWS.SecretAccessKey,
		"AWS_EC2_METADATA_DISABLED": "true",

		// There is no ARM_CLIENT_ID or the like: the azurerm provider would send it to Microsoft.
		"ARM_USE_CLI":             "false",
		"AZURE_CONFIG_DIR":        filepath.Join(dir, "azure"),
		"AZURE_AUTHORITY_HOST":    connection.Azure.Endpoint,
		"AZURE_TENANT_ID":         connection.Azure.TenantID,
		"AZURE_CLIENT_ID":         connection.Azure.ClientID,
		"AZURE_CLIENT_SECRET":     connection.Azure.ClientSecret,
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
		"HOLDFAST_DEV_VAULT_URL":  connection.Azure.Endpoint,

		// Clients disagree on which spelling wins.
		"NO_PROXY": withLoopback(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))),
		"no_proxy": withLoopback(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))),
	}}
	for _, name := range preferences {
		if value, ok := os.LookupEnv(name); ok {
			env.values[name] = value
		}
	}
	encoded, err := json.Marshal(connection)
	return env, errors.Join(err,
		env.SetFile(Variable, "connection.json", encoded),
		env.SetFile("HOLDFAST_DEV_CA_FILE", "ca.pem", []byte(connection.Azure.CA)),
		env.SetFile("AWS_CONFIG_FILE", "aws-config", nil),
		env.SetFile("AWS_SHARED_CREDENTIALS_FILE", "aws-credentials", nil),
		os.Mkdir(env.values["AZURE_CONFIG_DIR"], 0o700),
	)
}

func withLoopback(noProxy string) string {
	if noProxy == "*" { // a wildcard only while it stands alone
		return noProxy
	}
	return strings.TrimPrefix(noProxy+",127.0.0.1,localhost", ",")
}

// SetFile writes a private file and sets the variable to its path.
func (e *Environment) SetFile(variable, name string, content []byte) error {
	e.values[variable] = filepath.Join(e.dir, name)
	return os.WriteFile(e.values[variable], content, 0o600)
}

// Apply returns environ, a list as from os.Environ, changed to this environment.
func (e *Environment) Apply(environ []string) []string {
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := e.values[name]
		return replaced || cloudVariable.MatchString(strings.ToUpper(name)) // Windows ignores case
	})
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		environ = append(environ, name+"="+e.values[name])
	}
	return environ
}

// Shell returns the commands that change a POSIX shell to this environment. That shell may have
// variables that this process lacks, so it finds the names to unset for itself.
func (e *Environment) Shell() string {
	var script strings.Builder
	fmt.Fprintf(&script, "unset %s $(awk 'BEGIN { for (name in ENVIRON) if (name ~ /%s/) print name }')\n", Variable, cloudVariables)
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		fmt.Fprintf(&script, "export %s='%s'\n", name, strings.ReplaceAll(e.values[name], "'", `'\''`))
	}
	return script.String()
}
