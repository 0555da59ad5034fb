package tf

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// TextOption is an optional argument of the provider that is a string.
func TextOption(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

// SecretOption is an optional argument of the provider that is a sensitive string.
func SecretOption(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

// FlagOption is an optional argument of the provider that is a bool.
func FlagOption(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

// ListOption is an optional argument of the provider that is a list of strings.
func ListOption(description string) schema.Attribute {
	return schema.ListAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: description}
}

// ComputedString is a result of a resource.
func ComputedString(help string) resourceschema.Attribute {
	return resourceschema.StringAttribute{Computed: true, MarkdownDescription: help}
}
