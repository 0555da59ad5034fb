package provider

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/stores"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// kind is a store's driver, with the methods that translate between its resource and lifecycle.
type kind struct{ *driver.Driver }

// kinds has one for each store.
var kinds = func() (all []*kind) {
	for _, d := range stores.All {
		all = append(all, &kind{d})
	}
	return all
}()

func kindNamed(name store.Kind) *kind {
	return kinds[slices.IndexFunc(kinds, func(k *kind) bool { return k.Kind == name })]
}

// argumentOf returns the name of a setting's argument.
func (k *kind) argumentOf(name store.Attr) string {
	return cmp.Or(k.Settings[name].Argument, string(name))
}

func identityOf(secret store.Secret) driver.Identity {
	return driver.Identity{Name: types.StringValue(secret.Name), ID: types.StringValue(secret.ID), Version: types.StringValue(secret.Version)}
}

// locate returns the address that the arguments give, as they spell it.
func (k *kind) locate(args tf.Object) (address store.Address, known bool, err error) {
	address = store.Address{Kind: k.Kind, Name: args.Text("name")}
	if k.scopeUnknown(args) {
		return address, false, nil
	}
	address.Scope, err = k.Scope.Read(args)
	return address, !args.Unknown("name"), err
}

func (k *kind) scopeUnknown(args tf.Object) bool {
	return args.Unknown(slices.Collect(maps.Keys(k.Scope.Arguments))...)
}
