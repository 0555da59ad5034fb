package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// predecessor is another provider's resource that a `moved` block can turn into one of holdfast's.
type predecessor struct {
	provider, resource string
	// otherwise is what to do about any other type, where there is more to say than usual.
	otherwise string
	// read translates its state, in which what was null or empty is absent.
	read func(old object) (inheritance, error)
}

// inheritance is what a predecessor's state says of a secret.
type inheritance struct {
	// args has only what the configuration must have named, since the rest would be cleared.
	args    object
	address store.Address
	place   lifecycle.Place
	// id and version are the store's.
	id, version string
}

// MoveState runs before the provider is configured, so the refresh that follows takes the first look.
func (r *secretResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		diags := &resp.Diagnostics
		heir, err := r.kind.inherit(req)
		if failed(diags, fmt.Sprintf("Cannot move %s to %s_%s", req.SourceTypeName, typeName, r.kind.name), err) {
			return
		}
		record := lifecycle.Moved(heir.address, heir.place, r.holders.next(r.kind.rules, heir.address), heir.version)
		result := lifecycle.Result{
			State:  lifecycle.State{Spec: r.kind.spec(heir.args, nil), Record: record},
			Secret: store.Secret{Name: heir.address.Name, ID: heir.id, Stamp: record.Stamp},
		}
		moved := heir.args.with(r.kind.results(heir.args, result)).with(object{"holder": types.StringNull()})
		if heir.version == "" {
			delete(moved, "version")
		}
		r.keep(ctx, moved, result.State, instanceData{&resp.TargetState, resp.TargetIdentity, resp.TargetPrivate}, diags)
	}}}
}

// scopeIfNamed returns the region of a secret that is not in the provider's own. The configuration must then
// name it, and under ignore_changes the plan takes it from state.
func (r *secretResource) scopeIfNamed(ctx context.Context, address store.Address) object {
	if r.kind.scope.required != nil || r.run.pending[address.Kind] {
		return nil
	}
	if usual, err := r.run.stores.Resolve(ctx, store.Address{Kind: address.Kind}); err == nil && usual.Scope == address.Scope {
		return nil
	}
	return r.kind.scope.imported(address.String(), address)
}

func (k *kind) inherit(req resource.MoveStateRequest) (inheritance, error) {
	from := k.predecessor
	// OpenTofu sends the provider's name without its namespace.
	if path.Base(req.SourceProviderAddress) != from.provider || req.SourceTypeName != from.resource {
		return inheritance{}, fmt.Errorf("only %s can be moved there\n%s", from.resource,
			cmp.Or(from.otherwise, "For another resource, forget it with a `removed` block that has destroy = false, and import the secret"))
	}
	if req.SourceSchemaVersion != 0 {
		return inheritance{}, fmt.Errorf("its state has schema version %d, and this holdfast knows only 0\nUpgrade holdfast, or import the secret", req.SourceSchemaVersion)
	}
	old, err := foreignObject(req.SourceRawState.JSON)
	if err != nil {
		return inheritance{}, err
	}
	return from.read(old)
}

// foreignObject reads state without its schema, which differs between releases of the other provider.
// That one stores an unset string as null or as "".
func foreignObject(state []byte) (object, error) {
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(state, &attributes); err != nil {
		return nil, fmt.Errorf("its state is not JSON: %w\nRun `apply -refresh-only` with the old configuration first", err)
	}
	old := object{}
	for name, raw := range attributes {
		var text string
		var number int64
		var flag bool
		var tags store.Tags
		switch {
		case json.Unmarshal(raw, &text) == nil:
			if text != "" {
				old[name] = types.StringValue(text)
			}
		case json.Unmarshal(raw, &number) == nil:
			old[name] = types.Int64Value(number)
		case json.Unmarshal(raw, &flag) == nil:
			old[name] = types.BoolValue(flag)
		case json.Unmarshal(raw, &tags) == nil && len(tags) > 0:
			old[name] = stringMap(tagValues(tags.WithoutMarks()))
		}
	}
	return old, nil
}
