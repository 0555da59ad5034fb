// Package stores lists the kinds of store, and opens each store when it is first used.
package stores

import (
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/keyvault"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/secretsmanager"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/ssm"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
)

// All has a line for each kind of store.
var All = []*driver.Driver{
	ssm.Driver,
	keyvault.Driver,
	secretsmanager.Driver,
	vaultkv.Driver,
}

func init() {
	for _, d := range All {
		store.Register(d.Grammar)
	}
}
