package migrate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/install"
)

const holdfastTypes = "holdfast_"

// requirements is what a module's required_providers says.
type requirements struct {
	sources      map[string]string // by local name
	holdfastName string
	// required are its required_providers blocks: two, where a .tofu file replaces a .tf file.
	required []block
	// expected are holdfast's configuration_aliases.
	expected map[string]bool
}

// standInComment records which configuration took the place of which. A later run, as from another root
// module that calls this one, has no other way to tell.
var standInComment = regexp.MustCompile(`# [\pL\pN_-]+(?:\.([\pL\pN_-]+))? stands in for (\w+)(?:\.([\pL\pN_-]+))?`)

var publicRegistry = regexp.MustCompile(`^registry\.(terraform\.io|opentofu\.org)/`)

func (m *module) readRequirements() {
	m.sources, m.expected, m.holdfastName = map[string]string{}, map[string]bool{}, "holdfast"
	for _, settings := range m.topLevel("terraform", primary, override) {
		for _, required := range settings.childrenOfType("required_providers") {
			if required.role == primary {
				m.required = append(m.required, required)
			}
			for _, entry := range required.attributes() {
				m.readRequirement(required, entry)
			}
			for _, match := range standInComment.FindAllStringSubmatch(required.at(required.Block).text(), -1) {
				if c := m.tree.cloudOf("hashicorp/" + match[2]); c != nil {
					m.standIns[configuration{c, match[3]}], m.taken[match[1]] = match[1], true
				}
			}
		}
	}
	if source := m.sources[m.holdfastName]; source != "" && source != install.Source {
		m.obstruct("another provider is named holdfast in "+m.tree.shown(m.dir), m.tree.clouds()...)
	}
}

func (m *module) readRequirement(required block, entry *hclsyntax.Attribute) {
	source, _ := constant(itemOf(entry.Expr, "source"))
	source = publicRegistry.ReplaceAllString(strings.ToLower(cmp.Or(source, entry.Name)), "")
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	if m.sources[entry.Name] = source; source != install.Source {
		return
	}
	m.holdfastName = entry.Name
	if required.role == override {
		m.obstruct("an override file requires holdfast, at "+required.at(entry).String(), m.tree.clouds()...)
	}
	if aliases, ok := itemOf(entry.Expr, "configuration_aliases").(*hclsyntax.TupleConsExpr); ok {
		for _, expr := range aliases.Exprs {
			alias := required.providerIn(expr).alias
			m.expected[alias], m.taken[alias] = true, true
		}
	}
}

func (m *module) topLevel(blockType string, roles ...role) []block {
	var found []block
	for _, f := range m.files {
		for _, b := range f.blocks() {
			if b.Type == blockType && slices.Contains(roles, f.role) {
				found = append(found, b)
			}
		}
	}
	return found
}

// itemOf returns the value of a key in an object that is written out, or nil.
func itemOf(expr hclsyntax.Expression, key string) hclsyntax.Expression {
	if object, ok := expr.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if dotted(item.KeyExpr) == key {
				return item.ValueExpr
			}
		}
	}
	return nil
}

// cloudNamed returns the cloud of the provider with a local name, or nil.
func (m *module) cloudNamed(name string) *cloud {
	return m.tree.cloudOf(cmp.Or(m.sources[name], "hashicorp/"+name))
}

func (t *tree) cloudOf(source string) *cloud {
	for _, k := range incumbents {
		if source == "hashicorp/"+k.cloud.provider || source == "opentofu/"+k.cloud.provider {
			return k.cloud
		}
	}
	return nil
}

// require declares holdfast, with the stand-ins that are new and the aliases that callers must now pass.
func (m *module) require(added []configuration, aliases []string) {
	var comments, list string
	for _, old := range added {
		comments += fmt.Sprintf("# %s stands in for %s\n", m.holdfast(m.standIns[old]), qualified(old.cloud.provider, old.alias))
	}
	for i, alias := range aliases {
		aliases[i] = m.holdfast(alias)
	}
	entry := fmt.Sprintf("%s%s = {\nsource = %q\n", comments, m.holdfastName, install.Source)
	if list = strings.Join(aliases, ", "); list != "" {
		entry += "configuration_aliases = [" + list + "]\n"
	}
	implied := m.impliedRequirements()
	entry = implied + entry + "}\n"

	for _, required := range m.required {
		existing := required.Body.Attributes[m.holdfastName]
		if existing == nil {
			required.add(entry)
			continue
		}
		extend(required, existing, comments, list)
		if implied != "" {
			required.add(strings.TrimSuffix(implied, "\n"))
		}
	}
	if len(m.required) > 0 {
		return
	}
	entry = "required_providers {\n" + entry + "}\n"
	for _, settings := range m.topLevel("terraform", primary) {
		if filepath.Ext(settings.path) == ".tf" && !settings.linked && !m.has(strings.TrimSuffix(filepath.Base(settings.path), ".tf")+".tofu") {
			if len(settings.Body.Attributes) == 0 && len(settings.Body.Blocks) > 0 {
				entry += "\n"
			}
			settings.add(entry)
			return
		}
	}
	m.addToNewFile("terraform {\n" + entry + "}\n")
}

// impliedRequirements returns entries for the old providers that only the translated blocks required.
// Other workspaces still need them for the move, and tests for their mocks.
func (m *module) impliedRequirements() (entries string) {
	for _, c := range m.tree.clouds() {
		implied := m.sources[c.provider] == "" && slices.ContainsFunc(m.ordered, func(s *subject) bool {
			return s.moves() && providerOf(s.blocks[0]).name == c.provider
		})
		if implied && !slices.ContainsFunc(m.topLevel("provider", primary), func(b block) bool { return b.label(0) == c.provider }) {
			entries += fmt.Sprintf("%s = {\nsource = \"hashicorp/%[1]s\"\n}\n\n", c.provider)
		}
	}
	return entries
}

// extend adds to holdfast's entry in required_providers.
func extend(required block, entry *hclsyntax.Attribute, comments, aliases string) {
	switch at := required.at(entry); {
	case comments == "":
	case at.beginsLine():
		required.point(required.lineStart(at.start)).replace(formatted(comments, at.indent()))
	default:
		required.add(comments)
	}
	list, _ := itemOf(entry.Expr, "configuration_aliases").(*hclsyntax.TupleConsExpr)
	switch {
	case aliases == "":
	case list == nil:
		required.addItems(entry.Expr.(*hclsyntax.ObjectConsExpr), []string{"configuration_aliases = [" + aliases + "]"})
	case len(list.Exprs) == 0:
		required.span(list.OpenRange).append(aliases)
	default:
		required.at(list.Exprs[len(list.Exprs)-1]).append(", " + aliases)
	}
}

// has reports whether the module's folder had something of that name before any interrupted run.
func (m *module) has(name string) bool {
	path := filepath.Join(m.dir, name)
	if entry, recorded := m.tree.journal.Files[m.tree.journal.key(&file{real: path})]; recorded {
		return entry.Before != nil
	}
	_, err := os.Lstat(path)
	return err == nil
}

// addToNewFile puts a block in a file that both Terraform and OpenTofu read.
func (m *module) addToNewFile(code string) {
	if last := m.files[len(m.files)-1]; last.src == nil {
		last.point(0).replace("\n" + formatted(code, ""))
		return
	}
	stem := "versions"
	for n := 2; m.has(stem+".tf") || m.has(stem+".tofu"); n++ {
		stem = fmt.Sprintf("versions%d", n)
	}
	path := filepath.Join(m.dir, stem+".tf")
	f := &file{path: m.tree.shown(path), real: path, role: primary}
	f.onDisk, _ = os.ReadFile(path) // there after an interrupted run
	f.point(0).replace(formatted(code, ""))
	m.files = append(m.files, f)
}
