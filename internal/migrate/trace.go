package migrate

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// tracer follows subjects through the expressions of one file, to the attributes that are read of them.
// Holdfast's objects have other attributes, so one that goes out of sight holds its subject back.
type tracer struct {
	module *module
	file   *file
	inData bool
	// readsOnly leaves the mention of a subject to the caller.
	readsOnly bool
}

// object is an instance of a subject, or a collection of them, as the value of an expression.
type object struct {
	subject *subject
	many    bool
	at      site
}

// scope is a variable, which hides anything else of its name.
type scope struct {
	name  string
	item  *hclsyntax.AnonSymbolExpr // in place of a name, for a splat
	holds []object
	// iterator says that holds is under .value.
	iterator bool
	outer    *scope
}

func (s *scope) find(name string, item *hclsyntax.AnonSymbolExpr) *scope {
	for s != nil && (s.name != name || s.item != item) {
		s = s.outer
	}
	return s
}

// trace returns the objects that an expression may give.
func (t *tracer) trace(expr hclsyntax.Expression, vars *scope) []object {
	switch expr := expr.(type) {
	case nil:
		return nil
	case *hclsyntax.ScopeTraversalExpr:
		return t.reference(expr, vars)
	case *hclsyntax.AnonSymbolExpr:
		return vars.find("", expr).holds
	case *hclsyntax.RelativeTraversalExpr:
		return t.traverse(t.trace(expr.Source, vars), expr.Traversal)
	case *hclsyntax.ParenthesesExpr:
		return t.trace(expr.Expression, vars)
	case *hclsyntax.TemplateWrapExpr:
		return t.trace(expr.Wrapped, vars)
	case *hclsyntax.IndexExpr:
		t.escape(t.trace(expr.Key, vars))
		return t.elements(t.trace(expr.Collection, vars))
	case *hclsyntax.SplatExpr:
		item := &scope{item: expr.Item, holds: withMany(t.trace(expr.Source, vars), false), outer: vars}
		return t.collect(t.trace(expr.Each, item))
	case *hclsyntax.ForExpr:
		inner := &scope{name: expr.ValVar, holds: t.elements(t.trace(expr.CollExpr, vars)), outer: vars}
		if expr.KeyVar != "" {
			inner = &scope{name: expr.KeyVar, outer: inner}
		}
		t.escape(t.trace(expr.KeyExpr, inner))
		t.escape(t.trace(expr.CondExpr, inner))
		if expr.Group {
			t.escape(t.trace(expr.ValExpr, inner))
			return nil
		}
		return t.collect(t.trace(expr.ValExpr, inner))
	case *hclsyntax.FunctionCallExpr:
		return t.call(expr, vars)
	}
	for _, operand := range operandsOf(expr) {
		t.escape(t.trace(operand, vars))
	}
	return nil
}

// operandsOf returns an expression's direct children.
func operandsOf(expr hclsyntax.Expression) []hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		return expr.Parts
	case *hclsyntax.TemplateJoinExpr:
		return []hclsyntax.Expression{expr.Tuple}
	case *hclsyntax.TupleConsExpr:
		return expr.Exprs
	case *hclsyntax.UnaryOpExpr:
		return []hclsyntax.Expression{expr.Val}
	case *hclsyntax.BinaryOpExpr:
		return []hclsyntax.Expression{expr.LHS, expr.RHS}
	case *hclsyntax.ConditionalExpr:
		return []hclsyntax.Expression{expr.Condition, expr.TrueResult, expr.FalseResult}
	case *hclsyntax.ObjectConsKeyExpr:
		return []hclsyntax.Expression{expr.Wrapped}
	case *hclsyntax.ObjectConsExpr:
		var operands []hclsyntax.Expression
		for _, item := range expr.Items {
			if hcl.ExprAsKeyword(item.KeyExpr) == "" {
				operands = append(operands, item.KeyExpr)
			}
			operands = append(operands, item.ValueExpr)
		}
		return operands
	}
	return nil
}

func (t *tracer) reference(expr *hclsyntax.ScopeTraversalExpr, vars *scope) []object {
	steps, at := expr.Traversal, t.file.at(expr)
	if variable := vars.find(steps.RootName(), nil); variable != nil {
		holds := slices.Clone(variable.holds)
		for i := range holds {
			holds[i].at = at
		}
		switch {
		case !variable.iterator:
			return t.traverse(holds, steps[1:])
		case len(steps) == 1:
			t.escape(holds)
		case stepName(steps[1]) == "value":
			return t.traverse(holds, steps[2:])
		}
		return nil
	}

	a, position := addressIn(steps)
	s := t.module.subjects[a]
	if s == nil {
		return nil
	}
	if position == 0 && vars.find(s.incumbent.to, nil) != nil {
		s.hold(at, "a variable here is named "+s.incumbent.to+". Rename that")
	}
	if !t.readsOnly {
		s.mention(t.file.nameOf(steps[position]))
	}
	if t.inData && s.mode == managed && !s.done {
		s.differs(at, deferredRead)
	}
	return t.traverse([]object{{s, s.repeated, at}}, steps[position+2:])
}

// traverse takes the steps from each object: to an instance, and then to an attribute.
func (t *tracer) traverse(objects []object, steps hcl.Traversal) []object {
	var whole []object
	for _, o := range objects {
		rest := steps
		if o.many && len(rest) > 0 {
			o.many, rest = false, rest[1:]
		}
		if len(rest) == 0 {
			whole = append(whole, o)
		} else {
			o.subject.reads = append(o.subject.reads, read{stepName(rest[0]), t.file.nameOf(rest[0])})
		}
	}
	return whole
}

func (t *tracer) call(call *hclsyntax.FunctionCallExpr, vars *scope) []object {
	if t.idiom(call, vars) {
		return nil
	}
	var given []object
	for _, argument := range call.Args {
		given = append(given, t.trace(argument, vars)...)
	}
	switch name := call.Name; {
	case call.ExpandFinal:
	case name == "can":
		return nil
	case name == "try":
		return given
	case name == "length" || name == "keys":
		t.elements(given)
		return nil
	case name == "one" || name == "element":
		return t.elements(given)
	case name == "values" || name == "concat" || name == "merge":
		return withMany(t.elements(given), true)
	}
	t.escape(given)
	return nil
}

// idiom lets the incumbent of a call's first argument translate the whole call.
func (t *tracer) idiom(call *hclsyntax.FunctionCallExpr, vars *scope) bool {
	if len(call.Args) == 0 {
		return false
	}
	steps := namesIn(call.Args[0])
	a, _ := addressIn(steps)
	s := t.module.subjects[a]
	if s == nil || s.incumbent.idiom == nil || s.done || len(s.blocks) == 0 || vars.find(steps.RootName(), nil) != nil {
		return false
	}
	text := s.incumbent.idiom(s, call)
	if text != "" {
		s.ifTranslated(func() { t.file.at(call).replace(text) })
	}
	return text != ""
}

// elements returns the instances in collections. The elements of an instance are unnamed attributes.
func (t *tracer) elements(objects []object) []object {
	return withMany(t.only(objects, true), false)
}

// collect returns collections of instances. Those of collections are not followed.
func (t *tracer) collect(objects []object) []object {
	return withMany(t.only(objects, false), true)
}

func (t *tracer) only(objects []object, many bool) []object {
	var kept []object
	for _, o := range objects {
		if o.many == many {
			kept = append(kept, o)
		} else {
			t.escape([]object{o})
		}
	}
	return kept
}

func withMany(objects []object, many bool) []object {
	objects = slices.Clone(objects)
	for i := range objects {
		objects[i].many = many
	}
	return objects
}

func (t *tracer) escape(objects []object) {
	for _, o := range objects {
		o.subject.hold(o.at, "this uses the whole object, and holdfast's has other attributes. Name the attributes that are needed")
	}
}
