package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// kind describes one store's secret resource: all that the shared implementation does not know.
type kind struct {
	name        string // after "holdfast_"
	description string
	store       store.Kind
	rules       *store.Rules

	// settings describes the argument of each of the store's settings.
	settings map[store.Attr]string
	// nameHelp describes `name`, and scope has the arguments that say which region or vault.
	nameHelp string
	scope    map[string]argument
	// scopeOf returns the region or vault as the arguments spell it.
	scopeOf func(args object) (string, error)
	// scopeRequired says that there is no default region or vault.
	scopeRequired bool
	// scopeName is the one of those arguments that a resource's identity has, with the account if hasAccounts.
	scopeName   string
	hasAccounts bool

	// computed are the store's own results, and identify gives their values.
	computed map[string]schema.Attribute
	identify func(args object, secret identity) object
	// idAttribute is the one of them that holds store.Secret.ID.
	idAttribute string

	// importID turns the short form of an import ID into an address.
	importID func(id string) string
	// imported returns the scope arguments for a secret imported by this ID.
	imported func(id string, address store.Address) object

	// predecessor is what a `moved` block can come from.
	predecessor predecessor

	// lookup describes the data source and the ephemeral resource.
	lookup lookup
}

// argument describes an optional string.
type argument struct {
	help  string
	check func(string) error
}

// identity is what a secret's computed attributes derive from. Each part may be unknown.
type identity struct {
	name    types.String // as first written
	id      types.String
	version types.String
}

func identityOf(secret store.Secret) identity {
	return identity{name: types.StringValue(secret.Name), id: types.StringValue(secret.ID), version: types.StringValue(secret.Version)}
}

// locate returns the address that the arguments give, as they spell it.
func (k *kind) locate(args object) (address store.Address, known bool, err error) {
	address = store.Address{Kind: k.store, Name: args.text("name")}
	if k.scopeUnknown(args) {
		return address, false, nil
	}
	address.Scope, err = k.scopeOf(args)
	return address, !args.unknown("name"), err
}

func (k *kind) scopeUnknown(args object) bool {
	return args.unknown(slices.Collect(maps.Keys(k.scope))...)
}

func computedString(help string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: help}
}
