package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// check validates a known string.
type check func(string) error

func checked(c check) []validator.String { return []validator.String{c} }

// errorOf makes a check of a parser.
func errorOf[T any](parse func(string) (T, error)) check {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func (check) Description(context.Context) string         { return "must be valid in the store" }
func (check) MarkdownDescription(context.Context) string { return "must be valid in the store" }

func (c check) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := c(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), err.Error())
	}
}

func (c check) ValidateInt64(ctx context.Context, req validator.Int64Request, resp *validator.Int64Response) {
	var asText validator.StringResponse
	c.ValidateString(ctx, validator.StringRequest{Path: req.Path, ConfigValue: stringOrNull(object{"": req.ConfigValue}.text(""))}, &asText)
	resp.Diagnostics = asText.Diagnostics
}

// ValidateConfig checks the combinations of arguments. Core calls it again as unknowns are resolved.
func (r *secretResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := objectOf(ctx, req.Config, &resp.Diagnostics)
	for _, err := range []error{
		config.atMostOne(valueForms...),
		config.atMostOne("expiration_date", "expires_in"),
		config.needs("value_wo_version", "value_wo"),
		config.needs("rotate_after", "generate"),
		r.kind.checkScope(config),
		r.kind.checkValues(config, "value", "value_wo"),
		r.kind.checkTags("tags", config.tags("tags")),
	} {
		failed(&resp.Diagnostics, "Invalid arguments", err)
	}
}

func (o object) atMostOne(names ...string) error {
	given := slices.DeleteFunc(o.given(names...), func(name string) bool { return o[name].IsUnknown() })
	if len(given) > 1 {
		return fmt.Errorf("%s cannot be combined: keep one, and remove the rest or set them to null", strings.Join(given, " and "))
	}
	return nil
}

func (o object) needs(name, other string) error {
	if o.set(name) && !o.unknown(name) && !o.set(other) {
		return store.Problemf(name, "%s has no meaning without %s: set that too, or remove it", name, other)
	}
	return nil
}

func (k *kind) checkScope(config object) error {
	names := k.scope.required
	if names != nil && len(config.given(names...)) == 0 {
		return fmt.Errorf("nothing says where the secret is: set %s", strings.Join(names, " or "))
	}
	return config.atMostOne(names...)
}

// checkValues refuses those of these arguments that the store needs to be JSON objects, and are not.
func (k *kind) checkValues(config object, names ...string) error {
	for _, name := range names {
		if value := config.value(name); value.Present() && k.rules.Fielded != nil {
			if _, err := k.rules.Fielded.FromJSON(value.Reveal()); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (k *kind) checkTags(argument string, tags store.Tags) error {
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		// A word stands in for a value that is not known yet, since a store may refuse an empty one.
		if err := lifecycle.CheckTag(k.rules, key, strings.Replace(tags[key], store.Unknown, "unknown", 1)); err != nil {
			problems = append(problems, fmt.Errorf("the tag %q in %s is not allowed: %w", key, argument, err))
		}
	}
	return errors.Join(problems...)
}
