package devserver_test

import (
	"testing"

	sm "github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

func TestSecretsManagerAgreesWithMoto(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) cloud.Managed{
		"ours": func(t *testing.T) cloud.Managed { return cloud.Start(t).SecretsManager("us-east-1") },
		"moto": func(t *testing.T) cloud.Managed {
			return cloud.NewManaged(t, testenv.StartMoto(t), "us-east-1", "fake", "fake")
		},
	} {
		t.Run(name, func(t *testing.T) {
			them := open(t)
			equal(t, them.Look("a"), nil)
			must(them.CreateSecret(t.Context(), &sm.CreateSecretInput{Name: new("a"), Description: new("text"), KmsKeyId: new("alias/mine")}))
			want := &cloud.Seen{Tags: map[string]string{}, Settings: map[string]string{"description": "text", "kms_key_id": "alias/mine"}}
			equal(t, them.Look("a"), want)

			them.Put("a", "1")
			them.Put("a", "2")
			must(putVersion(t, them.Client, "a", 3))
			them.Tag("a", "kept", "x")
			them.Tag("a", "dropped", "x")
			them.Tag("a", "dropped", "")
			want.Value, want.Version, want.Versions, want.Tags["kept"] = "3", *token(3), 3, "x"
			equal(t, them.Look("a"), want)

			them.Delete("a")
			equal(t, them.Look("a"), nil)
			equal(t, them.Recoverable("a"), true)
			must(them.RestoreSecret(t.Context(), &sm.RestoreSecretInput{SecretId: new("a")}))
			equal(t, them.Look("a"), want)

			them.Put("b", "1")
			must(them.DeleteSecret(t.Context(), &sm.DeleteSecretInput{SecretId: new("b"), ForceDeleteWithoutRecovery: new(true)}))
			equal(t, them.Recoverable("b"), false)
		})
	}
}
