package provider_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/edits"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/tests/testenv/cloud"
)

// The dev server has no rotation, so this runs on moto.
func TestARotationByTheServiceIsKept(t *testing.T) {
	moto := testenv.StartMoto(t)
	for name, value := range map[string]string{devenv.Variable: "", "AWS_REGION": cloud.Region, "AWS_ENDPOINT_URL": moto, "AWS_ACCESS_KEY_ID": "fake", "AWS_SECRET_ACCESS_KEY": "fake"} {
		t.Setenv(name, value)
	}
	s := newScenario(t, nil, edits.Store{
		Resource: "holdfast_secretsmanager_secret", Prefix: "secretsmanager:", Folder: "app/", Other: cloud.NewManaged(t, moto, cloud.Region, "fake", "fake"),
	})
	client := secretsmanager.New(secretsmanager.Options{Region: cloud.Region, BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("fake", "fake", "")})
	config := s.resource("db", "db", `value = "seed"`) + s.resource("hidden", "hidden", `value_wo = "seed"`) +
		s.set(`values = { key = "seed" }`) + s.resource("reverted", "reverted", `value = "seed"`, `on_drift = "revert"`)
	s.apply(config)
	want := map[string]string{"db": "rotated", "hidden": "rotated", "key": "rotated", "reverted": "seed"}
	for key := range want {
		if _, err := client.RotateSecret(t.Context(), &secretsmanager.RotateSecretInput{
			SecretId: new(s.Folder + key), RotateImmediately: new(false), RotationRules: &types.RotationRulesType{AutomaticallyAfterDays: aws.Int64(30)},
		}); err != nil {
			t.Fatal(err)
		}
		s.put(key, "rotated")
	}
	s.apply(config)
	s.apply(config, s.address("db"), s.address("hidden"), setAddress)
	for key, value := range want {
		if got := s.valueOf(key); got != value {
			t.Errorf("%s is %q, want %q", key, got, value)
		}
	}
}
