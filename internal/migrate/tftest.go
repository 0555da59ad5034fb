package migrate

import (
	"fmt"
	"maps"
	"slices"
)

// wireTests gives the providers and mocks in a module's tests their stand-ins. A test that mocked the
// old provider would otherwise reach the real store.
func (m *module) wireTests() {
	if len(m.added) == 0 {
		return
	}
	for _, f := range m.files {
		switch {
		case f.role != test:
		case f.json != nil:
			f.point(0).note(Untranslated, "Tests in JSON are not edited. Give holdfast the same providers and mocks by hand, or they reach the real store.")
		default:
			m.wireTest(f)
		}
	}
}

func (m *module) wireTest(f *file) {
	// A test file has aliases of its own besides the module's.
	local := newModule(m.tree, m.dir)
	local.requirements, local.standIns, local.taken = m.requirements, maps.Clone(m.standIns), maps.Clone(m.taken)
	providers := slices.DeleteFunc(f.blocks(), func(b block) bool { return b.Type != "provider" && b.Type != "mock_provider" })
	for _, b := range providers {
		if alias, _ := b.constant("alias"); b.label(0) == m.holdfastName {
			local.taken[alias], local.configured[alias] = true, true
		}
	}

	for _, b := range providers {
		alias, _ := b.constant("alias")
		old := configuration{m.cloudNamed(b.label(0)), alias}
		if !slices.ContainsFunc(m.added, func(added configuration) bool { return added.cloud == old.cloud }) {
			continue
		}
		local.nameStandIns([]configuration{old})
		switch standIn := local.standIns[old]; {
		case local.configured[standIn]:
		case b.Type == "provider":
			m.copyProvider(b, old.cloud, standIn)
		default:
			m.copyMock(b, standIn)
		}
	}

	for _, run := range f.blocks() {
		if run.Type != "run" {
			continue
		}
		if others := run.childrenOfType("module"); len(others) > 0 {
			others[0].header().note(Untranslated, "This run tests another module, so it was not edited. If that uses what was migrated, migrate it too, and check the run's providers.")
			continue
		}
		var handovers []handover
		refs := passed(run)
		for _, old := range m.added {
			if ref, found := m.passedFor(old, refs); found {
				handovers = append(handovers, handover{key: m.holdfast(m.standIns[old]), from: configuration{old.cloud, ref.alias}, instance: ref.key})
			}
		}
		local.hand(run, handovers)
	}
}

func (m *module) copyMock(old block, alias string) {
	var body string
	if alias != "" {
		body = fmt.Sprintf("alias = %q\n", alias)
	}
	old.follow(braced(fmt.Sprintf("mock_provider %q", m.holdfastName), body+old.assignment("override_during")))
	if len(old.Body.Blocks) > 0 || old.sets("source") {
		old.header().note(Untranslated, "This mock's values are not copied. Move any that are for secrets to holdfast's mock.")
	}
}
