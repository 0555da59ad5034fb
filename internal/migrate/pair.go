package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// pair finds the secret of each aws_secretsmanager_secret_version. The two become one resource, so each
// instance of the secret must have exactly one of the version.
func (m *module) pair() {
	for _, version := range m.ordered {
		if version.mode != managed || version.kind != versionType || version.done || len(version.blocks) == 0 {
			continue
		}
		b, secrets := version.blocks[0], version.secrets()
		reason := "its secret is not one resource of this module"
		switch {
		case len(secrets) != 1 || secrets[0].module != m:
		case len(version.blocks) > 1 || len(secrets[0].blocks) != 1:
			reason = "it or its secret is declared twice, or in JSON"
		case !version.matches(secrets[0]):
			reason = "its instances may not match its secret's one to one. Give both the same count or for_each, and name the secret directly"
		default:
			version.partner, reason = secrets[0], ""
		}
		if reason != "" {
			version.hold(b.header(), reason)
		}
		for _, secret := range secrets {
			secret.versions = append(secret.versions, version)
		}
	}
}

// join ties each secret to its one version, once every module's versions are known.
func (m *module) join() {
	for _, secret := range m.ordered {
		if secret.mode != managed || secret.kind != secretType || secret.done || len(secret.blocks) == 0 {
			continue
		}
		reason := "it has several versions, and holdfast's resource has one value"
		switch versions := secret.versions; {
		case len(versions) == 0:
			reason = "it has no version, and holdfast creates no secret without a value"
		case len(versions) == 1 && versions[0].partner == nil:
			reason = "its version, at " + versions[0].blocks[0].header().String() + ", cannot be merged into it"
		case len(versions) == 1:
			secret.partner, reason = versions[0], ""
			m.needs[secret.String()] = append(m.needs[secret.String()], versions[0].brings()...)
		}
		if reason != "" {
			secret.hold(secret.blocks[0].header(), reason)
		}
		for _, version := range secret.versions {
			if version.partner == secret {
				tie(secret, version, version.blocks[0].header())
			}
		}
	}
}

// secrets returns the secrets that a version's secret_id may come from, through locals, variables and outputs.
func (s *subject) secrets() (secrets []*subject) {
	b := s.blocks[0]
	names := b.named("secret_id")
	if slices.Contains(names, "each.value") {
		names = append(names, b.named("for_each")...)
	}
	for _, in := range s.module.instances {
		walk(in.nodes(names), func(n node) bool {
			kind, name, _ := strings.Cut(n.name, ".")
			if secret := n.in.module.subjects[address{managed, kind, name}]; kind == secretType && secret != nil && !secret.done && !slices.Contains(secrets, secret) {
				secrets = append(secrets, secret)
			}
			return slices.Contains([]string{"local", "var", "module", "output"}, kind)
		})
	}
	return secrets
}

// written returns an argument's expression without spaces, comments and quoting as "${x}", or "".
func (b block) written(name string) string {
	if !b.sets(name) {
		return ""
	}
	expr := b.Body.Attributes[name].Expr
	if wrap, quoted := expr.(*hclsyntax.TemplateWrapExpr); quoted {
		expr = wrap.Wrapped
	}
	var text strings.Builder
	for _, token := range b.at(expr).tokens() {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			text.Write(token.Bytes)
		}
	}
	return text.String()
}

func sameArgument(a, b block, name string) bool { return a.written(name) == b.written(name) }

var (
	secretIdentifier = regexp.MustCompile(`\.(id|arn|name)$`)
	atMostOne        = regexp.MustCompile(`^1$|^[^?]*\?(1:0|0:1)$`)
)

// matches reports whether each instance of a version names the instance of the secret that has its key.
func (s *subject) matches(secret *subject) bool {
	b, other, name := s.blocks[0], secret.blocks[0], secret.String()
	var spellings []string
	switch {
	case !s.repeated && !secret.repeated:
		spellings = []string{name}
	case other.sets("count") && (sameArgument(b, other, "count") || b.written("count") == "length("+name+")"):
		spellings = []string{name + "[count.index]"}
		if atMostOne.MatchString(other.written("count")) {
			spellings = append(spellings, name+"[0]", name+".0", "one("+name+")", "one("+name+"[*])")
		}
	case other.sets("for_each") && sameArgument(b, other, "for_each"):
		spellings = []string{name + "[each.key]"}
	case other.sets("for_each") && b.written("for_each") == name:
		// each.value is the secret here, and something else in the secret's block.
		if !slices.ContainsFunc(s.brings(), func(n string) bool { return n == "each.value" || n == "." }) {
			spellings = []string{name + "[each.key]", "each.value"}
		}
	}
	id := b.written("secret_id")
	return secretIdentifier.MatchString(id) && slices.Contains(spellings, secretIdentifier.ReplaceAllString(id, ""))
}

// brings returns the dependencies that a secret gains when this version is merged into it.
func (s *subject) brings() []string {
	b := s.blocks[0]
	awaited := slices.DeleteFunc(b.named("depends_on"), func(name string) bool { return s.partner != nil && name == s.partner.String() })
	return append(awaited, b.named("secret_string", "secret_string_wo", "secret_string_wo_version")...)
}

// wouldCycle reports whether a version's secret would depend on itself, once every pair is merged.
func (s *subject) wouldCycle() (cycle bool) {
	for _, in := range s.module.instances {
		walk(in.nodes(s.brings()), func(n node) bool {
			cycle = cycle || n == node{in, s.partner.String()}
			return !cycle
		})
	}
	return cycle
}
