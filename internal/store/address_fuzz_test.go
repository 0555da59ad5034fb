package store_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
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

func FuzzParseReference(f *testing.F) {
	for _, seed := range addressSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkParser(t, text, func(text string) (store.Address, error) {
			reference, err := store.ParseReference(text)
			if err == nil && reference.Name == "" {
				t.Errorf("%q names no secret", text)
			}
			return reference.Address, err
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
	needsScope := address.Kind == store.KeyVault || address.Kind == store.VaultKV
	if !slices.Contains(store.Kinds, address.Kind) || needsScope && address.Scope == "" || strings.ContainsFunc(address.String(), unicode.IsControl) {
		t.Errorf("%q gives %#v", text, address)
	}
	if again, err := parse(address.String()); err != nil || place(again) != place(address) {
		t.Errorf("%q gives %#v, which prints as %q, which gives %#v, %v", text, address, address, again, err)
	}
}

// place drops what String leaves out for brevity: the public cloud's domain, and Vault's root namespace.
func place(address store.Address) store.Address {
	switch address.Kind {
	case store.KeyVault:
		address.Scope = strings.TrimSuffix(address.Scope, ".vault.azure.net")
	case store.VaultKV:
		address.Scope = strings.TrimPrefix(address.Scope, "/:")
	}
	return address
}
