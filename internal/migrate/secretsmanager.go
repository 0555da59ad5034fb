package migrate

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	secretType  = "aws_secretsmanager_secret"
	versionType = "aws_secretsmanager_secret_version"
)

var secretsManagerIncumbents = []*incumbent{
	{
		cloud: aws, mode: managed, from: secretType, to: "holdfast_secretsmanager_secret",
		fields: map[string]field{
			"name": identifier, "description": optional, "kms_key_id": optional, "tags": optional, "region": late(optional),
			"recovery_window_in_days":        {argument: true},
			"force_overwrite_replica_secret": {argument: true, convert: block.remove},
			"id":                             result, "arn": result, "tags_all": allTags,
		},
		differences: []difference{leavesOthersAlone, keepsOutsideWrites},
		unversioned: true,
		review:      reviewSecret,
	},
	{
		cloud: aws, mode: managed, from: versionType, to: "holdfast_secretsmanager_secret",
		fields: map[string]field{
			"secret_id":                {argument: true, to: "arn", read: always, steady: true},
			"secret_string":            {argument: true, to: "value", value: true, read: whenSet, late: true, blankBeside: "secret_string_wo"},
			"secret_string_wo":         renamed(writeOnly, "value_wo"),
			"secret_string_wo_version": {argument: true, to: "value_wo_version", value: true, counts: true, read: whenSet, late: true},
			"version_stages":           {argument: true, convert: block.remove},
			"region":                   late(optional),
			"arn":                      result,
			"version_id": {
				to: "version", read: always, steady: true,
				caveat: "This was the version that Terraform wrote, and is now the current one. Where the secret has been rotated, the first plan changes it.",
			},
		},
		absorbed: true, ownImports: true,
		review: reviewVersion,
	},
	versionLookup(data),
	versionLookup(ephemeral),
	{cloud: aws, mode: data, from: secretType, stays: "it reads only metadata, and holdfast's data source would put the value in state"},
}

func versionLookup(m mode) *incumbent {
	return &incumbent{
		cloud: aws, mode: m, from: versionType, to: "holdfast_secretsmanager_secret",
		fields: map[string]field{
			"secret_id": renamed(identifier, "name"), "version_id": renamed(identifier, "version"), "version_stage": renamed(optional, "label"),
			"region": optional, "secret_string": renamed(result, "value"), "arn": result,
		},
		review: func(s *subject, b block) {
			if b.sets("version_id") && b.sets("version_stage") {
				s.hold(b.header(), "holdfast reads by version or by label, not by both. Remove one")
			}
		},
	}
}

func reviewSecret(s *subject, b block) {
	if !b.sets("name") {
		s.hold(b.header(), "its name is generated. Set name to the one that it has")
	}
	if days, fixed := b.constant("recovery_window_in_days"); b.sets("recovery_window_in_days") && (!fixed || days == "0") && b.ignores("recovery_window_in_days") {
		s.hold(b.argument("recovery_window_in_days"), "recovery_window_in_days is ignored, so only its state says whether a destroy is final")
	}
	if s.partner == nil {
		return
	}
	if _, followed := s.partner.valueForms(s.partner.blocks[0]); b.ignoresAll() && len(followed) > 0 {
		s.hold(b.header(), "its ignore_changes = all would cover the value too. List the arguments")
	}
	s.ifMoved(func() { absorb(b, s.partner) })
}

func reviewVersion(s *subject, b block) {
	ignored, followed := s.valueForms(b)
	if len(ignored)+len(followed) == 0 {
		s.hold(b.header(), "it has no value as text")
	}
	if s.readsIgnoredValue(b) {
		s.hold(b.header(), "its value is ignored and also read, and a version's state does not move. Read the value with a data source")
	}
	if stages := b.elements("version_stages"); b.sets("version_stages") && (len(stages) != 1 || dotted(stages[0]) != "AWSCURRENT") {
		s.hold(b.argument("version_stages"), "holdfast writes only AWSCURRENT")
	}
	for _, child := range b.children() {
		if child.Type != "lifecycle" || len(child.Body.Blocks) > 0 || child.sets("replace_triggered_by") || child.sets("prevent_destroy") || child.sets("enabled") {
			s.hold(child.header(), "this would apply to the whole secret. Move it there, or remove it")
		}
	}
	if s.partner == nil {
		return
	}
	secret := s.partner.blocks[0]
	if x, y := providerOf(b), providerOf(secret); x.name != y.name || x.alias != y.alias || x.key != y.key || !sameArgument(b, secret, "region") {
		s.hold(b.header(), "its provider or region is not written as its secret's is")
	}
	if steps := namesIn(b.Body.Attributes["secret_id"].Expr); s.isRead("secret_id") && len(steps) > 0 && stepName(steps[len(steps)-1]) == "name" {
		s.hold(b.argument("secret_id"), "its secret_id is read, and is a name. Read the secret's name instead")
	}
	if b.usesCRLF() != secret.usesCRLF() && strings.Contains(b.at(b.Block).text(), "<<") {
		s.hold(b.header(), "its secret's file has other line endings, which would change a heredoc")
	}
	if s.wouldCycle() {
		s.hold(b.header(), "its value or depends_on leads back to its own secret, which in one block is a cycle")
	}
}

// absorb merges a version's block into its secret's block.
func absorb(b block, version *subject) {
	v := version.blocks[0]
	var code string
	var values, ignored []string
	var copied []site
	for _, attribute := range v.attributes() {
		f := version.incumbent.fields[attribute.Name]
		if !f.value {
			continue
		}
		copied = append(copied, v.at(attribute.Expr))
		code += f.to + " = " + v.at(attribute.Expr).text() + "\n"
		if v.ignores(attribute.Name) {
			ignored = append(ignored, f.to)
		}
		if !f.counts {
			values = append(values, f.to)
			v.hide(attribute.Expr)
		}
	}
	if len(ignored) > 0 {
		b.header().note(Differs, "The ignored value does not move with the state, so taking it out of ignore_changes later writes the configured value, even if that has not changed.")
	}
	code = v.comments(copied...) + code + `on_drift = "keep"` + "\n" + purgeAtZeroDays(b)

	var awaited []string
	for _, entry := range version.awaits() {
		awaited = append(awaited, v.at(entry).text())
	}
	code += b.extend("depends_on", awaited)

	switch lifecycles := b.childrenOfType("lifecycle"); {
	case len(ignored) == 0 || b.ignoresAll():
	case len(lifecycles) == 0:
		code += "\nlifecycle {\nignore_changes = [" + strings.Join(ignored, ", ") + "]\n}\n"
	default:
		if list := lifecycles[0].extend("ignore_changes", ignored); list != "" {
			lifecycles[0].add(strings.TrimPrefix(list, "\n"))
		}
	}
	b.add(code, values...)
}

// purgeAtZeroDays translates a recovery window that may be 0, and returns the argument to add, if any.
func purgeAtZeroDays(b block) string {
	const name = "recovery_window_in_days"
	days, fixed := b.constant(name)
	if !b.sets(name) || fixed && days != "0" {
		return ""
	}
	if fixed {
		b.argument(name).remove()
		return `on_destroy = "purge"` + "\n"
	}
	window := b.at(b.Body.Attributes[name].Expr)
	none := fmt.Sprintf("tonumber(%s) == 0", window.text())
	window.prepend(none + " ? null : ")
	return "on_destroy = " + none + ` ? "purge" : "auto"` + "\n"
}

// awaits returns the entries of a version's depends_on, apart from its secret.
func (s *subject) awaits() []hclsyntax.Expression {
	b := s.blocks[0]
	var entries []hclsyntax.Expression
	for _, entry := range b.elements("depends_on") {
		if nodeName(b.dependency(entry)) != s.partner.String() {
			entries = append(entries, entry)
		}
	}
	return entries
}
