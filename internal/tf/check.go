package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

// Check validates a known string.
type Check func(string) error

// Checked returns the validators of an attribute that has this check.
func Checked(c Check) []validator.String { return []validator.String{c} }

// ErrorOf turns a parser into a Check.
func ErrorOf[T any](parse func(string) (T, error)) Check {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

// Description implements validator.Describer.
func (Check) Description(context.Context) string { return "must be valid in the store" }

// MarkdownDescription implements validator.Describer.
func (Check) MarkdownDescription(context.Context) string { return "must be valid in the store" }

// ValidateString implements validator.String.
func (c Check) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := c(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), err.Error())
	}
}

// ValidateInt64 implements validator.Int64, by checking the number as text.
func (c Check) ValidateInt64(ctx context.Context, req validator.Int64Request, resp *validator.Int64Response) {
	var asText validator.StringResponse
	c.ValidateString(ctx, validator.StringRequest{Path: req.Path, ConfigValue: StringOrNull(Object{"": req.ConfigValue}.Text(""))}, &asText)
	resp.Diagnostics = asText.Diagnostics
}
