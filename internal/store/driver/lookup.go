package driver

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// Lookup describes what one store's data source and ephemeral resource take and give.
type Lookup struct {
	Noun       string // completes "Reads ..."
	Attributes map[string]Attribute
	// Check refuses combinations of arguments, of which some may be unknown.
	Check func(args tf.Object) error
	Query func(args tf.Object) (store.Address, store.Query, error)
	// Results gives the attributes besides those of Resource.Identify.
	Results func(store.Secret) tf.Object
}

// Attribute is an attribute of a lookup.
type Attribute struct {
	Type  attr.Type
	Mode  Mode
	Help  string
	Check tf.Check
}

// Mode says who sets an attribute.
type Mode int

// The modes.
const (
	Required Mode = iota
	Input
	SensitiveInput
	InputOrResult
	Result
	SensitiveResult
)

// Schema returns the attribute's schema. It also works for an ephemeral resource: the two schema packages have the same
// interface.
func (a Attribute) Schema() schema.Attribute {
	optional := a.Mode == Input || a.Mode == SensitiveInput || a.Mode == InputOrResult
	computed := a.Mode == Result || a.Mode == SensitiveResult || a.Mode == InputOrResult
	sensitive := a.Mode == SensitiveInput || a.Mode == SensitiveResult
	switch a.Type {
	case types.BoolType:
		return schema.BoolAttribute{Optional: optional, Computed: computed, MarkdownDescription: a.Help}
	case types.Int64Type:
		return schema.Int64Attribute{Optional: optional, Computed: computed, MarkdownDescription: a.Help, Validators: []validator.Int64{int64validator.AtLeast(1)}}
	case types.StringType:
		text := schema.StringAttribute{Required: a.Mode == Required, Optional: optional, Computed: computed, Sensitive: sensitive, MarkdownDescription: a.Help}
		if a.Check != nil {
			text.Validators = tf.Checked(a.Check)
		}
		return text
	}
	return schema.MapAttribute{ElementType: types.StringType, Optional: optional, Computed: computed, Sensitive: sensitive, MarkdownDescription: a.Help}
}
