package migrate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// block is a block in its file.
type block struct {
	*hclsyntax.Block
	*file
}

func (f *file) blocks() []block { return f.blocksIn(f.body) }

func (f *file) blocksIn(body *hclsyntax.Body) []block {
	if body == nil {
		return nil
	}
	blocks := make([]block, len(body.Blocks))
	for i, b := range body.Blocks {
		blocks[i] = block{b, f}
	}
	return blocks
}

func (b block) children() []block { return b.blocksIn(b.Body) }

func (b block) childrenOfType(name string) []block {
	return slices.DeleteFunc(b.children(), func(child block) bool { return child.Type != name })
}

// kind is a nested block's type, also where a dynamic block makes it.
func (b block) kind() string {
	if b.Type == "dynamic" {
		return b.label(0)
	}
	return b.Type
}

// content is the block that has a nested block's arguments.
func (b block) content() block {
	if content := b.childrenOfType("content"); b.Type == "dynamic" && len(content) > 0 {
		return content[0]
	}
	return b
}

// iterator is the variable of a dynamic block.
func (b block) iterator() string {
	if iterator := b.Body.Attributes["iterator"]; iterator != nil {
		return hcl.ExprAsKeyword(iterator.Expr)
	}
	return b.label(0)
}

func (b block) label(i int) string {
	if i >= len(b.Labels) {
		return ""
	}
	return b.Labels[i]
}

// attributes returns the block's arguments in the order in which they are written.
func (b block) attributes() []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(b.Body.Attributes), func(x, y *hclsyntax.Attribute) int {
		return cmp.Compare(x.SrcRange.Start.Byte, y.SrcRange.Start.Byte)
	})
}

func (b block) header() site              { return b.span(b.TypeRange) }
func (b block) argument(name string) site { return b.at(b.Body.Attributes[name]) }

// sets reports whether the block has the argument, other than as a plain null.
func (b block) sets(name string) bool {
	attribute := b.Body.Attributes[name]
	return attribute != nil && !isNull(attribute.Expr)
}

func isNull(expr hclsyntax.Expression) bool { return hcl.ExprAsKeyword(expr) == "null" }

func isReference(expr hclsyntax.Expression) bool {
	_, reference := expr.(*hclsyntax.ScopeTraversalExpr)
	return reference
}

// guardOf returns the condition of `c ? x : null` or `c ? null : x`, and the outcome that gives x.
func guardOf(expr hclsyntax.Expression) (condition hclsyntax.Expression, outcome bool) {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return guardOf(expr.Expression)
	case *hclsyntax.ConditionalExpr:
		if isNull(expr.TrueResult) != isNull(expr.FalseResult) {
			return expr.Condition, isNull(expr.FalseResult)
		}
	}
	return nil, false
}

func (b block) repeats() bool { return b.sets("count") || b.sets("for_each") }

func (b block) address() address { return address{mode(b.Type), b.label(0), b.label(1)} }

func (b block) constant(name string) (string, bool) {
	if !b.sets(name) {
		return "", false
	}
	return constant(b.Body.Attributes[name].Expr)
}

// elements returns the items of an argument that is written as a list.
func (b block) elements(name string) []hclsyntax.Expression {
	if attribute := b.Body.Attributes[name]; attribute != nil {
		if list, ok := attribute.Expr.(*hclsyntax.TupleConsExpr); ok {
			return list.Exprs
		}
	}
	return nil
}

// constant returns a literal string or bool as text. It evaluates nothing else.
func constant(expr hcl.Expression) (string, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		if len(expr.Parts) == 1 {
			return constant(expr.Parts[0])
		}
	case *hclsyntax.LiteralValueExpr:
		if text, err := convert.Convert(expr.Val, cty.String); err == nil && !text.IsNull() {
			return text.AsString(), true
		}
	}
	return "", false
}

// stepName returns the name in .name or ["name"].
func stepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// dotted returns a plain reference as a.b.c, also from the quoted form of Terraform 0.11, or else "".
func dotted(expr hcl.Expression) string {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	if text, quoted := constant(expr); quoted {
		return text
	}
	steps, _ := hcl.AbsTraversalForExpr(expr)
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = stepName(step)
	}
	return strings.Join(names, ".")
}

// namesIn returns the named steps of a static address, without its instance keys.
func namesIn(expr hcl.Expression) hcl.Traversal {
	var steps hcl.Traversal
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		steps = slices.Clone(expr.Traversal)
	case *hclsyntax.IndexExpr:
		steps = namesIn(expr.Collection)
	case *hclsyntax.RelativeTraversalExpr:
		steps = append(namesIn(expr.Source), expr.Traversal...)
	}
	return slices.DeleteFunc(steps, func(step hcl.Traverser) bool {
		_, key := step.(hcl.TraverseIndex)
		return key
	})
}

// dependency returns the steps of an entry of depends_on.
func (f *file) dependency(entry hclsyntax.Expression) hcl.Traversal {
	text, quoted := constant(entry) // as Terraform 0.11 had it
	if !quoted {
		return namesIn(entry)
	}
	steps, _ := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.Pos{Byte: f.at(entry).start + 1})
	return steps
}

// address names a resource, data source or ephemeral resource within a module.
type address struct {
	mode       mode
	kind, name string
}

func (a address) String() string {
	if a.mode == managed {
		return a.kind + "." + a.name
	}
	return string(a.mode) + "." + a.kind + "." + a.name
}

// addressIn reads the address that begins a reference. It also returns the position of the step that names the type.
func addressIn(steps hcl.Traversal) (a address, position int) {
	a.mode = managed
	if len(steps) > 0 && slices.Contains(modes, mode(stepName(steps[0]))) {
		a.mode, position = mode(stepName(steps[0])), 1
	}
	if len(steps) > position+1 {
		a.kind, a.name = stepName(steps[position]), stepName(steps[position+1])
	}
	return a, position
}
