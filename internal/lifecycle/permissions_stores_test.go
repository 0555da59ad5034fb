package lifecycle_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/hashicorp/vault/api"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/secretsmanager"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

// guarded puts a trial in a new location of one store, where restrict leaves only what is allowed.
type guarded func(r *trial, c *cloud.Cloud, allowed []string)

func inSSM(r *trial, c *cloud.Cloud, allowed []string) {
	config, identity := behindIAM(r, c, allowed, "ssm:", "AddTagsToResource")
	r.Address = store.Address{Kind: ssm.Kind, Scope: config.Region, Name: "/app" + rand.Text() + "/"}
	r.Store, r.Rules, r.other, r.note = ssm.New(config, identity), ssm.Rules, c.SSM(config.Region), store.Description
}

func inSecretsManager(r *trial, c *cloud.Cloud, allowed []string) {
	config, identity := behindIAM(r, c, allowed, "", "TagResource")
	r.Address = store.Address{Kind: secretsmanager.Kind, Scope: config.Region, Name: "app" + rand.Text() + "/"}
	r.Store, r.Rules, r.other, r.note = secretsmanager.New(config, identity), secretsmanager.Rules, c.SecretsManager(config.Region), store.Description
}

// behindIAM denies as AWS does: a call takes the action of its name, and one with tags that of tagging too.
func behindIAM(r *trial, c *cloud.Cloud, allowed []string, prefix, tagging string) (aws.Config, *amazon.Identity) {
	c.Intercept(nil)
	r.restrict = func() {
		c.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			needs := []string{prefix + call.Op}
			if strings.Contains(call.Body, `"Tags":[{`) {
				needs = append(needs, prefix+tagging)
			}
			for _, action := range needs {
				if call.Op != "GetCallerIdentity" && !slices.Contains(allowed, action) {
					return cloud.AWSError("AccessDeniedException", "not authorized to perform: "+action)
				}
			}
			return nil
		})
	}
	config := aws.Config{Region: "us-east-1", BaseEndpoint: &c.AWS.Endpoint, Credentials: credentials.NewStaticCredentialsProvider(c.AWS.AccessKeyID, c.AWS.SecretAccessKey, "")}
	return config, amazon.NewIdentity(config, "a test key")
}

// keyVaultActions are the data actions of Key Vault's requests. The first that matches counts.
var keyVaultActions = [][2]string{
	{`^GET /(secrets|secrets/[^/]+/versions|deletedsecrets/.*)$`, "readMetadata/action"},
	{`^GET `, "getSecret/action"},
	{`^PUT `, "setSecret/action"},
	{`^PATCH `, "update/action"},
	{`^DELETE /secrets/`, "delete"},
	{`^DELETE /deletedsecrets/`, "purge/action"},
	{`^POST .*/recover$`, "recover/action"},
}

func inKeyVault(r *trial, c *cloud.Cloud, allowed []string) {
	r.Address = store.Address{Kind: keyvault.Kind, Scope: "my-vault.vault.azure.net", Name: strings.ToLower(rand.Text()) + "-"}
	vault, err := keyvault.New(r.Address.Scope, keyvault.Options{Credential: c.Credential(), Transport: c.Transport()})
	r.must(err)
	r.Store, r.Rules, r.other, r.note = vault, keyvault.Rules, c.Vault("my-vault"), keyvault.ContentType
	c.Intercept(nil)
	r.restrict = func() {
		c.Intercept(func(call cloud.Call, _ func()) *cloud.Reply {
			i := slices.IndexFunc(keyVaultActions, func(action [2]string) bool { return regexp.MustCompile(action[0]).MatchString(call.Op) })
			if i >= 0 && slices.Contains(allowed, keyVaultActions[i][1]) {
				return nil
			}
			return cloud.KeyVaultError(http.StatusForbidden, "Forbidden", "not authorized") // not the code of a role on its way
		})
	}
}

// inVault leaves the denying to a real Vault. What is allowed is like "read data".
func inVault(r *trial, c *cloud.Cloud, allowed []string) {
	engine, folder, token := c.KV("secret"), strings.ToLower(rand.Text()), testenv.VaultToken
	client, err := api.NewClient(&api.Config{Address: engine.Address()})
	r.must(err)
	server, err := vaultkv.NewServer(client, func(context.Context, string) (string, error) { return token, nil })
	r.must(err)
	mount := vaultkv.Mount{Namespace: "/", Path: "secret"}
	r.Address = store.Address{Kind: vaultkv.Kind, Scope: mount.Scope(), Name: folder + "/"}
	r.Store, r.Rules, r.other = server.Open(mount), vaultkv.Rules, engine
	r.restrict = func() {
		policy := []string{"# only these"}
		for _, each := range allowed {
			capability, section, _ := strings.Cut(each, " ")
			policy = append(policy, fmt.Sprintf(`path "secret/%s/%s/*" { capabilities = [%q] }`, section, folder, capability))
		}
		engine.Allow(folder, strings.Join(policy, "\n"))
		token = engine.IssueToken(folder)
	}
}
