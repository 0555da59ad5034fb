package migrate

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var leadingName = regexp.MustCompile(`^[^.\[]*`)

// ignoredField returns the field that an entry of ignore_changes names, or names a part of.
func ignoredField(entry hclsyntax.Expression) string { return leadingName.FindString(dotted(entry)) }

func (b block) ignores(name string) bool {
	for _, lifecycle := range b.childrenOfType("lifecycle") {
		if list := lifecycle.Body.Attributes["ignore_changes"]; list != nil && hcl.ExprAsKeyword(list.Expr) == "all" {
			return true
		}
		if slices.ContainsFunc(lifecycle.elements("ignore_changes"), func(entry hclsyntax.Expression) bool { return ignoredField(entry) == name }) {
			return true
		}
	}
	return false
}

// ignoredValues returns the forms of the value that the block both sets and ignores.
func (s *subject) ignoredValues(b block) []string {
	var names []string
	for name, f := range s.incumbent.fields {
		if f.value && b.sets(name) && b.ignores(name) {
			names = append(names, name)
		}
	}
	return names
}

// readsIgnoredValue reports whether something relies on the resource to give the live value, which it
// does not under on_drift = "keep".
func (s *subject) readsIgnoredValue(b block) bool {
	ignored := s.ignoredValues(b)
	return slices.ContainsFunc(s.reads, func(r read) bool { return slices.Contains(ignored, r.attribute) })
}

// translateLifecycle keeps the effect of ignore_changes. That has none on a create, which in holdfast
// may adopt or recover a live value, so an ignored value also gets on_drift = "keep".
func (s *subject) translateLifecycle(b block) {
	switch {
	case s.readsIgnoredValue(b):
		b.header().note(Differs, `This value is ignored and also read, so it has no on_drift = "keep", under which references would miss outside writes. `+
			`Do not add if_exists = "adopt" without it.`)
	case len(s.ignoredValues(b)) > 0:
		b.add(`on_drift = "keep"` + "\n")
	}
	for _, lifecycle := range b.childrenOfType("lifecycle") {
		s.translateIgnored(lifecycle)
		for _, trigger := range lifecycle.childrenOfType("action_trigger") {
			trigger.header().note(Differs, "The first apply updates this secret to mark its holder, which counts as an update here.")
		}
	}
}

// separator matches the comma after an item, and what comes before it.
var separator = regexp.MustCompile(`^(?:\s|/\*(?s:.*?)\*/|(?:#|//).*\n)*,`)

// translateIgnored drops the entries for what holdfast lacks or only computes.
func (s *subject) translateIgnored(lifecycle block) {
	entries := lifecycle.elements("ignore_changes")
	dropped := func(entry hclsyntax.Expression) bool {
		f := s.incumbent.fields[ignoredField(entry)]
		return !f.argument || f.convert != nil
	}
	// Entries that end a line go with the comma before them, and others with the one after.
	n := len(entries)
	for n > 0 && dropped(entries[n-1]) {
		n--
	}
	if n > 0 && n < len(entries) {
		tail := site{lifecycle.file, lifecycle.at(entries[n-1]).end, lifecycle.at(entries[len(entries)-1]).end}
		if !bytes.ContainsAny(lifecycle.src[tail.start:tail.end], "\n*") {
			tail.replace("")
			entries = entries[:n]
		}
	}
	for _, entry := range entries {
		at := lifecycle.at(entry)
		if !dropped(entry) {
			if to := s.incumbent.fields[dotted(entry)].to; to != "" {
				at.replace(to)
			}
			continue
		}
		switch gap := len(separator.Find(lifecycle.src[at.end:])); {
		case gap == 1:
			at.end++
		case gap > 1:
			site{at.file, at.end + gap - 1, at.end + gap}.replace("")
		}
		at.remove()
	}
}
