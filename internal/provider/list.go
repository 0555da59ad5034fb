package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/operations"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var _ list.ListResourceWithConfigure = (*secretResource)(nil)

func (r *secretResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds the secrets under a location for `terraform query`, which can write the blocks that import them. It reads no value. " +
			"See [Importing](../guides/importing.md).",
		Attributes: map[string]schema.Attribute{
			"location": schema.StringAttribute{Required: true, MarkdownDescription: locationHelp, Validators: tf.Checked(tf.ErrorOf(r.kind.location))},
		},
	}
}

// location reads a location in this kind's store.
func (k *kind) location(text string) (store.Location, error) {
	location, err := store.ParseLocation(text)
	if err == nil && location.Kind != k.Kind {
		err = fmt.Errorf("%s is in another kind of store: list it with %s_%s", location, typeName, kindNamed(location.Kind).Name)
	}
	return location, err
}

// List returns only each secret's identity and location, because `query -json` prints even sensitive values, and an
// import takes over no setting.
func (r *secretResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	spelled := tf.ObjectOf(ctx, req.Config, &diags).Text("location")
	records, err := r.find(ctx, spelled)
	if failed(&diags, "Cannot list "+spelled, err) || diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = func(yield func(list.ListResult) bool) {
		for i, record := range records {
			result := req.NewListResult(ctx)
			result.DisplayName = printable(record.Address.String())
			r.kind.setIdentity(ctx, result.Identity, record, &result.Diagnostics)
			result.Resource.Raw = r.kind.locating(record.Address.String(), record.Address).Raw(ctx, result.Resource.Schema.Type(), &result.Diagnostics)
			last := int64(i+1) == req.Limit
			if last && i+1 < len(records) {
				result.Diagnostics.AddWarning(fmt.Sprintf("%s has %d secrets, and only %d are listed", spelled, len(records), req.Limit), "Raise the list block's limit to get them all.")
			}
			if !yield(result) || last {
				return
			}
		}
	}
}

func (r *secretResource) find(ctx context.Context, spelled string) ([]lifecycle.Record, error) {
	location, err := r.kind.location(spelled)
	if err != nil {
		return nil, err
	}
	set, err := r.run.set(ctx, location, "", defaultTimeout)
	if err != nil {
		return nil, err
	}
	return operations.Location{Set: set}.Importable(ctx)
}
