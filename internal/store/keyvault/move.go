package keyvault

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var azureSecret = driver.Predecessor{Provider: "azurerm", Resource: "azurerm_key_vault_secret", Read: func(old tf.Object) (driver.Moved, error) {
	url, err := store.ParseAddress(old.Text("id"))
	if err != nil || url.Kind != Kind {
		return driver.Moved{}, errors.New("its id is not a secret's URL\nRun `apply -refresh-only` with the old configuration first")
	}
	// A vault on localhost can only have been an emulator, so the dev server replaces it.
	vault, local := strings.CutSuffix(url.Scope, ".vault.localhost")
	if url.Scope, err = Clouds["public"].Host(vault); err != nil {
		return driver.Moved{}, err
	}
	value := "value"
	if old.Number("value_wo_version") > 0 {
		value = "value_wo_version"
	} else if !old.Has("value") {
		old["value"] = types.StringValue("") // which Key Vault can hold
	}
	return driver.Moved{
		Args:    old.Only("name", "key_vault_id", "content_type", "not_before_date", "expiration_date", "tags", value),
		Address: url.Address, Dev: local,
		// After an outside write, azurerm leaves the old version in id.
		ID: "https://" + url.Scope + "/secrets/" + url.Name, Version: cmp.Or(old.Text("version"), url.Version),
	}, nil
}}
