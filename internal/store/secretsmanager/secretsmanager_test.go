package secretsmanager_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awssm "github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/amazon"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/secretsmanager"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/storetest"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

const (
	region     = "us-east-1"
	everything = store.WithValue | store.WithAttrs | store.WithTags
)

func open(endpoint, keyID, key string) (*secretsmanager.Store, *awssm.Client) {
	config := aws.Config{Region: region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider(keyID, key, "")}
	return secretsmanager.New(config, amazon.NewIdentity(config, "a test key")), awssm.NewFromConfig(config)
}

func target(secrets store.Store, prefix string) storetest.Target {
	return storetest.Target{Store: secrets, Rules: secretsmanager.Rules, Prefix: prefix, Separator: "/", Settings: map[store.Attr][2]string{store.Description: {"one", "two"}}}
}

func must[T any](result T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func TestDevServer(t *testing.T) {
	t.Parallel()
	c := cloud.Start(t)
	secrets, client := open(c.AWS.Endpoint, c.AWS.AccessKeyID, c.AWS.SecretAccessKey)
	all := target(secrets, "suite/")
	all.Settings[store.KeyID] = [2]string{"alias/one", "alias/two"}
	storetest.Run(t, all)
	own(t, secrets, client)
}

// redated makes up for moto's list of versions, which dates each of them now.
type redated struct{ *secretsmanager.Store }

func (r redated) Write(ctx context.Context, current store.Secret, value store.Value, metadata store.Metadata) (store.Secret, error) {
	written, err := r.Store.Write(ctx, current, value, metadata)
	read, _ := r.Read(ctx, store.Query{Name: current.Name, Version: written.Version})
	written.Created = read.Created
	return written, err
}

func TestMoto(t *testing.T) {
	t.Parallel()
	secrets, client := open(testenv.StartMoto(t), "fake", "fake")
	all := target(redated{secrets}, "/suite/")
	all.Settings = nil // moto clears none
	storetest.Run(t, all)
	own(t, secrets, client)

	t.Run("rotation, replicas and policy stay", func(t *testing.T) {
		ctx, name := t.Context(), new("kept")
		created := must(secrets.Create(ctx, *name, store.NewValue("first"), store.Metadata{}))(t)
		must(client.PutResourcePolicy(ctx, &awssm.PutResourcePolicyInput{SecretId: name, ResourcePolicy: new(`{"Version":"2012-10-17","Statement":[]}`)}))(t)
		must(client.RotateSecret(ctx, &awssm.RotateSecretInput{SecretId: name, RotateImmediately: new(false), RotationRules: &types.RotationRulesType{AutomaticallyAfterDays: aws.Int64(30)}}))(t)
		must(client.ReplicateSecretToRegions(ctx, &awssm.ReplicateSecretToRegionsInput{SecretId: name, AddReplicaRegions: []types.ReplicaRegionType{{Region: new("eu-west-1")}}}))(t)
		must(secrets.Write(ctx, created, store.NewValue("second"), store.Metadata{Attrs: store.Attrs{store.Description: "new"}}))(t)
		found := must(client.DescribeSecret(ctx, &awssm.DescribeSecretInput{SecretId: name}))(t)
		policy := must(client.GetResourcePolicy(ctx, &awssm.GetResourcePolicyInput{SecretId: name}))(t)
		if !aws.ToBool(found.RotationEnabled) || len(found.ReplicationStatus) != 1 || policy.ResourcePolicy == nil {
			t.Errorf("it is now %+v, with the policy %v", found, policy.ResourcePolicy)
		}
	})
}

// own tests what only this store has.
func own(t *testing.T, secrets *secretsmanager.Store, client *awssm.Client) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	read := func(t *testing.T, name string) store.Secret {
		return must(secrets.Read(ctx, store.Query{Name: name, Parts: everything}))(t)
	}
	t.Run("follows AWSCURRENT", func(t *testing.T) {
		first := must(secrets.Create(ctx, "staged", store.NewValue("first"), store.Metadata{}))(t)
		pending := must(client.PutSecretValue(ctx, &awssm.PutSecretValueInput{SecretId: &first.Name, SecretString: new("pending"), VersionStages: []string{"AWSPENDING"}}))(t)
		if read(t, "staged").Version != first.Version {
			t.Error("a pending version passes for the current one")
		}
		must(client.UpdateSecretVersionStage(ctx, &awssm.UpdateSecretVersionStageInput{SecretId: &first.Name, VersionStage: new("AWSCURRENT"), MoveToVersionId: pending.VersionId, RemoveFromVersionId: &first.Version}))(t)
		undecrypted := must(secrets.Read(ctx, store.Query{Name: "staged", Known: first.Stamp}))(t)
		if current := read(t, "staged"); current.Value.Reveal() != "pending" || current.Version != undecrypted.Version {
			t.Errorf("read %+v, and without its value %+v", current, undecrypted)
		}
	})
	t.Run("binary", func(t *testing.T) {
		for name, data := range map[string]string{"bytes": "\xff\x00\xfe", "readable": "text"} {
			must(client.CreateSecret(ctx, &awssm.CreateSecretInput{Name: &name, SecretBinary: []byte(data)}))(t)
			copied := must(secrets.Create(ctx, name+"-copy", read(t, name).Value, store.Metadata{}))(t)
			if got := must(client.GetSecretValue(ctx, &awssm.GetSecretValueInput{SecretId: &copied.Name}))(t); string(got.SecretBinary) != data {
				t.Errorf("the copy of %q has the bytes %q", data, got.SecretBinary)
			}
		}
	})
	t.Run("no version yet", func(t *testing.T) {
		must(client.CreateSecret(ctx, &awssm.CreateSecretInput{Name: new("bare")}))(t)
		bare := read(t, "bare")
		if alone := must(secrets.Read(ctx, store.Query{Name: "bare", Parts: store.WithValue}))(t); bare.Version != "" || bare.Value.Present() || alone.Value.Present() {
			t.Errorf("read %+v and %+v", bare, alone)
		}
		if written := must(secrets.Write(ctx, bare, store.NewValue("v"), bare.Metadata))(t); read(t, "bare").Version != written.Version {
			t.Error("its first version is not current")
		}
	})
}

func TestLostRepliesAddNoVersion(t *testing.T) {
	t.Parallel()
	c := cloud.Start(t)
	secrets, _ := open(c.AWS.Endpoint, c.AWS.AccessKeyID, c.AWS.SecretAccessKey)
	var lost sync.Map
	c.Intercept(func(call cloud.Call, serve func()) *cloud.Reply {
		if _, again := lost.LoadOrStore(call.Op, true); again {
			return nil
		}
		serve()
		return &cloud.Reply{Status: http.StatusInternalServerError}
	})
	ctx := t.Context()
	written := must(secrets.Write(ctx, must(secrets.Create(ctx, "db", store.NewValue("first"), store.Metadata{}))(t), store.NewValue("second"), store.Metadata{}))(t)
	if versions := must(secrets.Versions(ctx, "db"))(t); len(versions) != 2 {
		t.Errorf("it has the versions %+v", versions)
	}
	c.Calls()
	if err := secrets.Delete(ctx, written, store.Attrs{secretsmanager.RecoveryWindow: "7"}); err != nil || !strings.Contains(c.Calls()[0].Body, `"RecoveryWindowInDays":7`) {
		t.Errorf("the delete failed, or had another window: %v", err)
	}
}
