package migrate

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Files in JSON are mostly generated, so they are never edited. They are read only to find what they prevent from being
// translated.

var jsonBlocks = []hcl.BlockHeaderSchema{
	{Type: string(managed), LabelNames: []string{"type", "name"}},
	{Type: string(data), LabelNames: []string{"type", "name"}},
	{Type: string(ephemeral), LabelNames: []string{"type", "name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "terraform"},
}

func blocksOf(body hcl.Body, schema ...hcl.BlockHeaderSchema) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: schema})
	return content.Blocks
}

func (m *module) indexJSON(f *file) {
	if f.json == nil {
		return
	}
	for _, b := range blocksOf(f.json, jsonBlocks...) {
		at := f.span(b.DefRange)
		switch b.Type {
		case "terraform":
			if len(blocksOf(b.Body, hcl.BlockHeaderSchema{Type: "required_providers"})) > 0 {
				m.obstruct("required_providers is in JSON, at "+at.String(), m.tree.clouds()...)
			}
		case "provider":
			if c := m.cloudNamed(b.Labels[0]); c != nil {
				m.obstruct("its provider is configured in JSON, at "+at.String(), c)
			} else if b.Labels[0] == m.holdfastName {
				m.obstruct("holdfast is configured in JSON, at "+at.String(), m.tree.clouds()...)
			}
		case "module":
			c := &call{name: b.Labels[0], header: at, obstacle: "its module is called from JSON, at " + at.String()}
			attributes, _ := b.Body.JustAttributes()
			if source := attributes["source"]; source != nil {
				if value, _ := source.Expr.Value(nil); value.Type() == cty.String {
					c.source = value.AsString()
				}
			}
			m.addCall(c, c.source != "" || attributes["providers"] != nil)
		default:
			if s := m.declare(address{mode(b.Type), b.Labels[0], b.Labels[1]}, at); s != nil {
				s.hold(at, "it is declared in JSON")
			}
			m.taken[""] = m.taken[""] || strings.HasPrefix(b.Labels[0], holdfastTypes)
		}
	}
}

var (
	dottedWords  = regexp.MustCompile(`[\pL\pN_-]+(?:\[[^\]\n]*\])?(?:\.[\pL\pN_-]+(?:\[[^\]\n]*\])?)+`)
	instanceKeys = regexp.MustCompile(`\[[^\]]*\]`)
	innerWords   = regexp.MustCompile(`[\pL\pN_-]+(?:\.[\pL\pN_-]+)+`)
)

// findJSONReferences treats any text that looks like a subject's address as a reference to it.
func (m *module) findJSONReferences(f *file) {
	for _, pattern := range []*regexp.Regexp{dottedWords, innerWords} { // the second looks within keys
		for _, match := range pattern.FindAllIndex(f.src, -1) {
			var steps hcl.Traversal
			for name := range strings.SplitSeq(instanceKeys.ReplaceAllString(string(f.src[match[0]:match[1]]), ""), ".") {
				steps = append(steps, hcl.TraverseAttr{Name: name})
			}
			if s, _ := m.resolve(steps); s != nil {
				s.hold(f.point(match[0]), "JSON refers to it")
			} else if len(steps) > 1 && stepName(steps[0]) == "local" {
				for _, o := range m.local(stepName(steps[1])) {
					o.subject.hold(f.point(match[0]), "JSON refers to a local that holds it")
				}
			}
		}
	}
}
