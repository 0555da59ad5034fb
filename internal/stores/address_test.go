package stores

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
)

var addressSeeds = []string{
	"ssm:/app/db?region=eu-west-1&profile=prod&version=3",
	"ssm:/",
	"secretsmanager:app/db/",
	"keyvault:my-vault/db?version=0abc",
	"keyvault:my-vault",
	"vault:secret/app/db",
	"vault:app/db?mount=team/kv&namespace=/shop",
	"arn:aws:ssm:eu-west-1:123456789012:parameter/app/db",
	"arn:aws:secretsmanager:eu-west-1:123456789012:secret:app/db-AbC123",
	"https://my-vault.vault.azure.net:443/secrets/db/0abc",
	"https://my-vault.vault.azure.net/",
	"/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/my-vault/secrets/db",
	"ssm:\x1b[2J?%zz",
	"ssm:/a?b&c&d&e&f&g",
	"ssm:/a\r",
	"ssm:/a?region=%1b",
	"ssm:/a?region=a%26profile=b",
	"vault:a?mount=c%2B%2B/kv&namespace=r%26d%3B100%25",
	"keyvault:/db",
	"keyvault:.vault.azure.net/db",
	"keyvault:a.vault.azure.net.vault.azure.net/db",
	"arn:aws:ssm:eu-west-1:123456789012:parameter/db?version=3",
	"arn:aws:secretsmanager:eu-west-1:123456789012:secret:a?b-AbC123",
	"/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v/secrets/db?api-version=7.4",
}

func FuzzParseAddress(f *testing.F) {
	for _, seed := range addressSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkParser(t, text, func(text string) (store.Address, error) {
			parsed, err := store.ParseAddress(text)
			if err == nil && parsed.Name == "" {
				t.Errorf("%q names no secret", text)
			}
			return parsed.Address, err
		})
	})
}

func FuzzParseLocation(f *testing.F) {
	for _, seed := range addressSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkParser(t, text, func(text string) (store.Address, error) {
			location, err := store.ParseLocation(text)
			if key := location.Key(location.Address("key").Name); key != "key" {
				t.Errorf("in %q, a key comes back as %q", text, key)
			}
			return store.Address(location), err
		})
	})
}

// checkParser wants either a steady error that is safe on a terminal, or an address that is safe
// there and that leads to the same place when it is printed and read again.
func checkParser(t *testing.T, text string, parse func(string) (store.Address, error)) {
	t.Helper()
	address, err := parse(text)
	if err != nil {
		if _, again := parse(text); again.Error() != err.Error() || strings.ContainsFunc(strings.Replace(err.Error(), "\n", "", 1), unicode.IsControl) {
			t.Errorf("%q gives %q, then %q", text, err, again)
		}
		return
	}
	needsScope := address.Kind == keyvault.Kind || address.Kind == vaultkv.Kind
	if !slices.ContainsFunc(All, func(d *driver.Driver) bool { return d.Kind == address.Kind }) || needsScope && address.Scope == "" || strings.ContainsFunc(address.String(), unicode.IsControl) {
		t.Errorf("%q gives %#v", text, address)
	}
	if again, err := parse(address.String()); err != nil || place(again) != place(address) {
		t.Errorf("%q gives %#v, which prints as %q, which gives %#v, %v", text, address, address, again, err)
	}
}

// place drops what String leaves out for brevity: the public cloud's domain, and Vault's root namespace.
func place(address store.Address) store.Address {
	switch address.Kind {
	case keyvault.Kind:
		address.Scope = strings.TrimSuffix(address.Scope, ".vault.azure.net")
	case vaultkv.Kind:
		address.Scope = strings.TrimPrefix(address.Scope, "/:")
	}
	return address
}

func TestParseAddress(t *testing.T) {
	parameter := func(region, name string) store.Address {
		return store.Address{Kind: ssm.Kind, Scope: region, Name: name}
	}
	vault := func(scope string) store.Address { return store.Address{Kind: keyvault.Kind, Scope: scope, Name: "db"} }
	for text, want := range map[string]store.ParsedAddress{
		"ssm:/app/db": {Address: parameter("", "/app/db")},
		"ssm:/app/db?region=eu-west-1&profile=prod&version=3":                                       {Address: parameter("eu-west-1", "/app/db"), Profile: "prod", Version: "3"},
		"arn:aws:ssm:eu-west-1:123456789012:parameter/app/db":                                       {Address: parameter("eu-west-1", "/app/db"), Account: "123456789012"},
		"arn:aws-cn:ssm:cn-north-1:123456789012:parameter/db":                                       {Address: parameter("cn-north-1", "db"), Account: "123456789012"},
		"arn:aws:ssm:eu-west-1::parameter/aws/service/x":                                            {Address: parameter("eu-west-1", "/aws/service/x")},
		"keyvault:my-vault/db":                                                                      {Address: vault("my-vault")},
		"https://my-vault.vault.azure.net/secrets/db/":                                              {Address: vault("my-vault.vault.azure.net")},
		"https://my-vault.vault.azure.net:443/secrets/db/0abc":                                      {Address: vault("my-vault.vault.azure.net"), Version: "0abc"},
		"/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/my-vault/secrets/db": {Address: vault("my-vault")},
	} {
		if got, err := store.ParseAddress(text); got != want || err != nil {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for text, says := range map[string]string{
		"/app/db": "names no store", "ssm:": "names no secret", "keyvault:my-vault": "names no secret",
		"ssm:/a?regoin=x": `"regoin" is not one of`, "keyvault:v/db?region=x": `"region" is not one of`, "ssm:/a?version=1&version=2": "one value",
		"keyvault:/db": "names no vault", "ssm:/a\r": "control character", "arn:aws:ssm:eu-west-1:123456789012:parameter/db?version=3": "nothing after it",
	} {
		if _, err := store.ParseAddress(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", text, err, says)
		}
	}
}
