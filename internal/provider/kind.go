package provider

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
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
	block       string // of the provider, with the store's sign-in

	nameHelp string
	scope    scope
	settings map[store.Attr]setting

	// computed are the store's own results, and identify gives their values.
	computed map[string]schema.Attribute
	identify func(args object, secret identity) object
	// idAttribute is the one of them that holds store.Secret.ID.
	idAttribute string

	// predecessor is what a `moved` block can come from.
	predecessor predecessor

	// lookup describes the data source and the ephemeral resource.
	lookup lookup
}

// scope describes the arguments that say which region, vault or mount a secret is in.
type scope struct {
	arguments map[string]argument
	// required are those of which exactly one must be set. Without any, the provider has a default.
	required []string
	// read returns the scope as the arguments spell it.
	read func(args object) (string, error)

	// identifying are those that a resource's identity has, with the account if hasAccounts, and identify
	// gives their values.
	identifying []string
	hasAccounts bool
	identify    func(scope string) object
	// imported returns the arguments for a secret imported by this ID.
	imported func(id string, address store.Address) object
}

// setting describes the argument for one of a store's settings.
type setting struct {
	help     string
	argument string    // if it is not named as the setting is
	kind     attr.Type // if it is not a string
}

// argumentOf returns the name of a setting's argument.
func (k *kind) argumentOf(name store.Attr) string {
	return cmp.Or(k.settings[name].argument, string(name))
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

// number is the version, in a store that numbers them.
func (i identity) number() types.Int64 {
	if i.version.IsUnknown() {
		return types.Int64Unknown()
	}
	if number, err := strconv.ParseInt(i.version.ValueString(), 10, 64); err == nil {
		return types.Int64Value(number)
	}
	return types.Int64Null()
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
	address.Scope, err = k.scope.read(args)
	return address, !args.unknown("name"), err
}

func (k *kind) scopeUnknown(args object) bool {
	return args.unknown(slices.Collect(maps.Keys(k.scope.arguments))...)
}

func computedString(help string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: help}
}
