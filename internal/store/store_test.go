package store_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func TestValuePrintsAsRedacted(t *testing.T) {
	value := store.NewValue("hunter2")
	holder := struct {
		Exported store.Secret
		hidden   store.Value
	}{store.Secret{Value: value}, value}

	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, strings.Repeat(verb, 4), value, &value, holder, &holder)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value, "holder", holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value, "holder", holder)
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.Contains(text, "hunter2") || strings.Contains(text, "68756e746572") || !strings.Contains(text, "(redacted)") {
		t.Error(text)
	}
}

func TestScrub(t *testing.T) {
	for _, test := range []struct {
		value, message string
		withheld       bool
	}{
		{"pw", "bad value: pw", true},
		{"a long and secret value", "bad value: a long and se...", true},
		{"a\n\"b\"\n<c>", `bad value: a\n\"b\"\n<c>`, true},
		{"é/ü&ö", "bad value: %C3%A9%2F%C3%BC%26%C3%B6", true},
		{"hunter2", "bad value: aHVudGVyMg==", true},
		{" pw\n", "bad value: 'pw'", true},
		{"a long and secret value", "Rate exceeded", false},
		{"", "Rate exceeded", false},
	} {
		if got := store.NewValue(test.value).Scrub(test.message); (got != test.message) != test.withheld {
			t.Errorf("%q in %q gives %q", test.value, test.message, got)
		}
	}
}

func TestParseReference(t *testing.T) {
	ssm := func(region, name string) store.Address {
		return store.Address{Kind: store.SSM, Scope: region, Name: name}
	}
	vault := func(scope string) store.Address { return store.Address{Kind: store.KeyVault, Scope: scope, Name: "db"} }
	for text, want := range map[string]store.Reference{
		"ssm:/app/db": {Address: ssm("", "/app/db")},
		"ssm:/app/db?region=eu-west-1&profile=prod&version=3":                                       {Address: ssm("eu-west-1", "/app/db"), Profile: "prod", Version: "3"},
		"arn:aws:ssm:eu-west-1:123456789012:parameter/app/db":                                       {Address: ssm("eu-west-1", "/app/db"), Account: "123456789012"},
		"arn:aws-cn:ssm:cn-north-1:123456789012:parameter/db":                                       {Address: ssm("cn-north-1", "db"), Account: "123456789012"},
		"arn:aws:ssm:eu-west-1::parameter/aws/service/x":                                            {Address: ssm("eu-west-1", "/aws/service/x")},
		"keyvault:my-vault/db":                                                                      {Address: vault("my-vault")},
		"https://my-vault.vault.azure.net/secrets/db/":                                              {Address: vault("my-vault.vault.azure.net")},
		"https://my-vault.vault.azure.net:443/secrets/db/0abc":                                      {Address: vault("my-vault.vault.azure.net"), Version: "0abc"},
		"/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/my-vault/secrets/db": {Address: vault("my-vault")},
	} {
		if got, err := store.ParseReference(text); got != want || err != nil {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for text, says := range map[string]string{
		"/app/db": "names no store", "ssm:": "names no secret", "keyvault:my-vault": "names no secret",
		"ssm:/a?regoin=x": `"regoin" is not one of`, "keyvault:v/db?region=x": `"region" is not one of`, "ssm:/a?version=1&version=2": "one value",
		"keyvault:/db": "names no vault", "ssm:/a\r": "control character", "arn:aws:ssm:eu-west-1:123456789012:parameter/db?version=3": "nothing after it",
	} {
		if _, err := store.ParseReference(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", text, err, says)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90d": 90 * store.Day, "1d12h": 36 * time.Hour, "1.5h": 90 * time.Minute, "2s": 2 * time.Second, "36500d": 36500 * store.Day,
		"": 0, "0": 0, "0d": 0, "-1h": 0, "1d-1h": 0, "90": 0, "d": 0, "1w": 0, "1.5d": 0, "1ms": 0, "36501d": 0, "99999d2562047h": 0,
	} {
		got, err := store.ParseDuration(text)
		if got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
		if again, _ := store.ParseDuration(store.FormatDuration(got)); again != got {
			t.Errorf("%q comes back as %v", text, again)
		}
	}
}

func TestRetryReportsTheLastCause(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	first := true
	err := store.Retry(ctx, func() error {
		if first {
			first = false
			return store.Temporary(store.ErrDenied)
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, store.ErrDenied) || !strings.HasPrefix(err.Error(), "timed out") {
		t.Error(err)
	}
}
