package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/operations"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// setReader reads all the secrets under a location.
type setReader struct{}

func (setReader) name() string       { return setName }
func (setReader) noun() string       { return "every secret under a location, in any store" }
func (setReader) check(object) error { return nil }

func (setReader) fields() map[string]field {
	texts := types.MapType{ElemType: types.StringType}
	return map[string]field{
		"location": {types.StringType, required, locationHelp, errorOf(store.ParseLocation)},
		"values":   {texts, mode{computed: true, sensitive: true}, "The values, by their names relative to `location`. Disabled secrets are left out, with a warning.", nil},
		"versions": {texts, either, "The version of each. Set it to the `versions` of the resource that writes them, and the read waits for the apply and returns exactly those keys and versions.", nil},
	}
}

func (setReader) read(ctx context.Context, r *run, args object, op operation, diags *diag.Diagnostics) object {
	location, err := store.ParseLocation(args.text("location"))
	if failed(diags, "Invalid location", err) {
		return nil
	}
	set, err := r.set(ctx, location, "", args.timeout(op))
	if failed(diags, "Cannot read "+location.String(), err) {
		return nil
	}
	var pinned map[string]string
	if args.set("versions") {
		pinned = args.tags("versions")
	}
	secrets, notices, err := operations.Location{Set: set}.Values(ctx, pinned)
	warn(diags, notices...)
	if failed(diags, "Cannot read "+location.String(), err) {
		return nil
	}
	values, versions := make(object, len(secrets)), make(object, len(secrets))
	for key, secret := range secrets {
		if !secret.Value.Text() {
			diags.AddWarning(printable(location.Address(key).String())+" is binary", "A string cannot hold it, so it is left out. Its own data source gives it as value_base64.")
			continue
		}
		values[key], versions[key] = types.StringValue(secret.Value.Reveal()), types.StringValue(secret.Version)
	}
	if pinned == nil {
		args = args.with(object{"versions": stringMap(versions)})
	}
	return args.with(object{"values": stringMap(values)})
}
