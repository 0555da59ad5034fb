package provider

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// object is a configuration, plan or state, by attribute. Schemas differ by store, so no one struct
// fits them. An attribute that a schema lacks reads as null.
type object map[string]attr.Value

// document is a tfsdk.Config, Plan or State.
type document interface {
	Get(ctx context.Context, target any) diag.Diagnostics
}

func objectOf(ctx context.Context, from document, diags *diag.Diagnostics) object {
	var whole types.Object
	diags.Append(from.Get(ctx, &whole)...)
	return whole.Attributes()
}

// raw returns the object as a value of the schema's type. Attributes that it lacks are null.
func (o object) raw(ctx context.Context, schema attr.Type, diags *diag.Diagnostics) tftypes.Value {
	whole := schema.TerraformType(ctx).(tftypes.Object)
	values := make(map[string]tftypes.Value, len(whole.AttributeTypes))
	for name, attributeType := range whole.AttributeTypes {
		values[name] = tftypes.NewValue(attributeType, nil)
		if value, set := o[name]; set {
			converted, err := value.ToTerraformValue(ctx)
			failed(diags, "Cannot encode "+name, err)
			values[name] = converted
		}
	}
	return tftypes.NewValue(whole, values)
}

func (o object) with(changes object) object {
	changed := maps.Clone(o)
	maps.Copy(changed, changes)
	return changed
}

// only returns those of these attributes that are set.
func (o object) only(names ...string) object {
	some := object{}
	for _, name := range o.given(names...) {
		some[name] = o[name]
	}
	return some
}

func (o object) equal(other object) bool { return maps.EqualFunc(o, other, attr.Value.Equal) }

// set reports whether the attribute is other than null. An unknown one may still turn out null.
func (o object) set(name string) bool { return o[name] != nil && !o[name].IsNull() }

// given returns those of the names that are set.
func (o object) given(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !o.set(name) })
}

// unknown reports whether any part of these attributes is unknown.
func (o object) unknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		var parts object
		switch value := o[name].(type) {
		case nil:
			return false
		case types.Object:
			parts = value.Attributes()
		case types.Map:
			parts = value.Elements()
		case types.List:
			return slices.ContainsFunc(o.items(name), func(item object) bool { return item.unknown(name) })
		}
		return o[name].IsUnknown() || parts.unknown(slices.Collect(maps.Keys(parts))...)
	})
}

// text returns a string, number or bool as text. Null and unknown are empty.
func (o object) text(name string) string {
	if !o.set(name) || o[name].IsUnknown() {
		return ""
	}
	switch value := o[name].(type) {
	case types.String:
		return value.ValueString()
	case types.Bool:
		return strconv.FormatBool(value.ValueBool())
	case types.Int64:
		return strconv.FormatInt(value.ValueInt64(), 10)
	}
	return ""
}

// setting is text, with store.Unknown for an unknown attribute.
func (o object) setting(name string) string {
	if o.unknown(name) {
		return store.Unknown
	}
	return o.text(name)
}

func (o object) flag(name string) *bool {
	value, _ := o[name].(types.Bool)
	if value.IsUnknown() {
		return nil
	}
	return value.ValueBoolPointer()
}

func (o object) number(name string) int64 {
	value, _ := o[name].(types.Int64)
	return value.ValueInt64()
}

func (o object) nested(name string) object {
	if value, isObject := o[name].(interface{ Attributes() map[string]attr.Value }); isObject {
		return value.Attributes()
	}
	return nil
}

func (o object) elements(name string) object {
	value, _ := o[name].(types.Map)
	return value.Elements()
}

// items returns a list's elements, each as the one attribute, of the same name, of an object.
func (o object) items(name string) []object {
	list, _ := o[name].(types.List)
	var items []object
	for _, element := range list.Elements() {
		items = append(items, object{name: element})
	}
	return items
}

// texts returns a list of strings.
func (o object) texts(name string) []string {
	var texts []string
	for _, item := range o.items(name) {
		texts = append(texts, item.text(name))
	}
	return texts
}

// tags leaves out null values, as if their keys were absent.
func (o object) tags(name string) store.Tags {
	tags, elements := store.Tags{}, o.elements(name)
	for key := range elements {
		if elements.set(key) {
			tags[key] = elements.setting(key)
		}
	}
	return tags
}

func tagValues(tags store.Tags) object {
	values := object{}
	for key, value := range tags {
		values[key] = types.StringValue(value)
	}
	return values
}

func stringMap(values object) types.Map { return types.MapValueMust(types.StringType, values) }

func stringOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// joined concatenates strings, and is unknown or null if any of them is.
func joined(parts ...types.String) types.String {
	if slices.ContainsFunc(parts, types.String.IsNull) {
		return types.StringNull()
	}
	text := ""
	for _, part := range parts {
		if part.IsUnknown() {
			return types.StringUnknown()
		}
		text += part.ValueString()
	}
	return types.StringValue(text)
}
