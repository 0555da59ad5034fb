package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/operations"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// lookup describes what one store's data source and ephemeral resource take and give.
type lookup struct {
	noun   string // completes "Reads ..."
	fields map[string]field
	// check refuses combinations of arguments, of which some may be unknown.
	check func(args object) error
	query func(args object) (store.Address, store.Query, error)
	// results gives the fields besides those of kind.identify.
	results func(store.Secret) object
}

// field is an attribute of a lookup.
type field struct {
	kind  attr.Type
	mode  mode
	help  string
	check check
}

// attribute serves an ephemeral resource too: the two schema packages have the same interface.
func (f field) attribute() schema.Attribute {
	m := f.mode
	switch f.kind {
	case types.BoolType:
		return schema.BoolAttribute{Optional: m.optional, Computed: m.computed, MarkdownDescription: f.help}
	case types.Int64Type:
		return schema.Int64Attribute{Optional: m.optional, Computed: m.computed, MarkdownDescription: f.help, Validators: []validator.Int64{int64validator.AtLeast(1)}}
	case types.StringType:
		text := schema.StringAttribute{Required: m.required, Optional: m.optional, Computed: m.computed, Sensitive: m.sensitive, MarkdownDescription: f.help}
		if f.check != nil {
			text.Validators = checked(f.check)
		}
		return text
	}
	return schema.MapAttribute{ElementType: types.StringType, Optional: m.optional, Computed: m.computed, Sensitive: m.sensitive, MarkdownDescription: f.help}
}

// mode says who sets a field.
type mode struct{ required, optional, computed, sensitive bool }

var (
	required = mode{required: true}
	input    = mode{optional: true}
	result   = mode{computed: true}
	either   = mode{optional: true, computed: true}
)

// reader is what a data source and the ephemeral resource of the same name both do.
type reader interface {
	name() string
	noun() string // completes "Reads ..."
	fields() map[string]field
	// check refuses combinations of arguments, of which some may be unknown.
	check(args object) error
	// read returns the arguments with the results added, or nil after an error.
	read(ctx context.Context, r *run, args object, op operation, diags *diag.Diagnostics) object
}

// secretReader reads one secret of any store.
type secretReader struct{ kind *kind }

func (r secretReader) name() string { return r.kind.name }
func (r secretReader) noun() string { return r.kind.lookup.noun }

func (r secretReader) fields() map[string]field {
	fields := map[string]field{
		"default": {types.StringType, mode{optional: true, sensitive: true}, "The value to return when the secret, or the label, does not exist. Without it that is an error, as a denial or a missing version always is.", nil},
		"value":   {types.StringType, mode{computed: true, sensitive: true}, "The value exactly as stored, or `default`.", nil},
		"exists":  {types.BoolType, result, "False when `default` was used. The other results are then null.", nil},
	}
	for name, scope := range r.kind.scope.arguments {
		fields[name] = field{types.StringType, input, scope.help, scope.check}
	}
	maps.Copy(fields, r.kind.lookup.fields)
	return fields
}

func (r secretReader) check(args object) error {
	return errors.Join(r.kind.checkScope(args), r.kind.checkValues(args, "default"), r.kind.lookup.check(args))
}

func (r secretReader) read(ctx context.Context, run *run, args object, op operation, diags *diag.Diagnostics) object {
	address, query, err := r.kind.lookup.query(args)
	if diags.HasError() || failed(diags, "Invalid arguments", err) {
		return nil
	}
	ctx, cancel := args.deadline(ctx, op)
	defer cancel()
	manager, err := run.manager(ctx, address)
	if failed(diags, "Cannot read "+address.String(), err) {
		return nil
	}

	secret, notices, err := operations.Secret{Manager: manager}.Get(ctx, query)
	warn(diags, notices...)
	if errors.Is(err, store.ErrNotFound) {
		if args.set("default") {
			return args.with(object{"exists": types.BoolValue(false), "value": args["default"]})
		}
		err = fmt.Errorf("%w\nTo allow that, set `default`. If this configuration creates the secret, set `version` to that resource's, so that the read waits for the apply", err)
	}
	if failed(diags, "Cannot read "+manager.Address.String(), err) {
		return nil
	}
	results := r.kind.identify(args, identityOf(secret)).with(r.kind.lookup.results(secret))
	// An argument that was given comes back as it was spelled.
	maps.DeleteFunc(results, func(name string, _ attr.Value) bool { return args.set(name) })
	return args.with(results).with(object{"exists": types.BoolValue(true), "value": r.kind.shown(secret.Value)})
}
