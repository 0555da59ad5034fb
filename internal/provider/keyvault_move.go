package provider

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
)

var azureSecret = predecessor{provider: "azurerm", resource: "azurerm_key_vault_secret", read: func(old object) (inheritance, error) {
	url, err := store.ParseReference(old.text("id"))
	if err != nil || url.Kind != store.KeyVault {
		return inheritance{}, errors.New("its id is not a secret's URL\nRun `apply -refresh-only` with the old configuration first")
	}
	// A vault on this machine can only have been a stand-in, and the dev server takes its place.
	vault, local := strings.CutSuffix(url.Scope, ".vault.localhost")
	if url.Scope, err = keyvault.Clouds["public"].Host(vault); err != nil {
		return inheritance{}, err
	}
	value := "value"
	if old.number("value_wo_version") > 0 {
		value = "value_wo_version"
	} else if !old.set("value") {
		old["value"] = types.StringValue("") // which Key Vault can hold
	}
	return inheritance{
		args:    old.only("name", "key_vault_id", "content_type", "not_before_date", "expiration_date", "tags", value),
		address: url.Address, place: lifecycle.Place{Dev: local},
		// After an outside write, azurerm leaves the old version in id.
		id: "https://" + url.Scope + "/secrets/" + url.Name, version: cmp.Or(old.text("version"), url.Version),
	}, nil
}}
