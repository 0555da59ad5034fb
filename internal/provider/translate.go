package provider

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// valueForms exclude each other, though several may be set while all but one are unknown.
var valueForms = []string{"value", "insecure_value", "value_wo", "generate"}

// spec reads validated arguments. value_wo is in a configuration only, and the caller adds it.
func (k *kind) spec(args object, defaultTags store.Tags) lifecycle.Spec {
	spec := lifecycle.Spec{
		IfExists:    cmp.Or(lifecycle.IfExists(args.text("if_exists")), lifecycle.Fail),
		OnDrift:     lifecycle.OnDrift(args.text("on_drift")),
		OnDestroy:   cmp.Or(lifecycle.OnDestroy(args.text("on_destroy")), lifecycle.Auto),
		Counter:     args.number("value_wo_version"),
		FormUnknown: args.unknown("value_wo_version", "generate", "rotate_after", "on_drift") || len(args.given(valueForms...)) > 1,
		Attrs:       store.Attrs{},
		Tags:        args.tags("tags"),
		DefaultTags: defaultTags,
	}
	spec.RotateAfter, _ = store.ParseDuration(args.text("rotate_after"))
	spec.ExpiresIn, _ = store.ParseDuration(args.text("expires_in"))
	for setting := range k.settings {
		if name := k.argumentOf(setting); args.set(name) {
			spec.Attrs[setting] = args.setting(name)
		}
	}
	if args.unknown("expires_in") {
		spec.Attrs[store.Expires] = store.Unknown
	}

	switch {
	case args.set("value"):
		spec.Form, spec.Value = lifecycle.Sensitive, k.value(args, "value")
	case args.set("value_wo_version"):
		spec.Form, spec.Value = lifecycle.Counted, k.value(args, "value_wo")
	case args.set("value_wo"):
		spec.Form, spec.Value = lifecycle.WriteOnly, k.value(args, "value_wo")
	case args.set("generate"):
		recipe := args.nested("generate")
		spec.Form = lifecycle.Generated
		spec.Recipe = lifecycle.Recipe{
			Length:   cmp.Or(int(recipe.number("length")), lifecycle.DefaultLength),
			Alphabet: cmp.Or(recipe.text("alphabet"), lifecycle.DefaultAlphabet),
		}
	case args.set("insecure_value"):
		spec.Form, spec.Value = lifecycle.Insecure, args.value("insecure_value")
	}
	return spec
}

// value reads a validated argument as the store's driver takes it.
func (k *kind) value(args object, name string) store.Value {
	value := args.value(name)
	if value.Present() && k.rules.Fielded != nil {
		value, _ = k.rules.Fielded.FromJSON(value.Reveal())
	}
	return value
}

// shown is the inverse of value. It is null for what a string in Terraform cannot hold.
func (k *kind) shown(value store.Value) types.String {
	switch {
	case !value.Present() || !value.Text():
		return types.StringNull()
	case k.rules.Fielded != nil:
		return types.StringValue(k.rules.Fielded.ToJSON(value))
	}
	return types.StringValue(value.Reveal())
}

func (o object) value(name string) store.Value {
	if !o.set(name) || o.unknown(name) {
		return store.Value{}
	}
	return store.NewValue(o.text(name))
}

// defaultTags returns those of a state's tags that came from the provider.
func (o object) defaultTags() store.Tags {
	tags := o.tags("tags_all")
	for key := range o.tags("tags") {
		delete(tags, key)
	}
	return tags
}

func (o object) mayAdopt() bool {
	return o.unknown("if_exists") || o.text("if_exists") == string(lifecycle.Adopt)
}

// state joins what Terraform keeps of a secret with its private record.
func (k *kind) state(stored object, saved lifecycle.Saved) lifecycle.State {
	return saved.State(k.spec(stored, stored.defaultTags()))
}

// refreshed returns stored with what a refresh found to have changed since prior.
func (k *kind) refreshed(stored object, prior lifecycle.State, result lifecycle.Result) object {
	found := result.State
	changes := k.results(stored, result)
	if found.Phase != lifecycle.Imported { // until the first apply, a refresh may complete it
		delete(changes, "origin")
	}
	for form, name := range map[lifecycle.Form]string{lifecycle.Sensitive: "value", lifecycle.Insecure: "insecure_value"} {
		if prior.Form == form && !found.Value.Equal(prior.Value) {
			changes[name] = k.shown(found.Value)
		}
	}
	for setting, before := range prior.Attrs {
		switch text, set := found.Attrs[setting]; {
		case set && text == before:
		case k.settings[setting].kind == types.BoolType:
			changes[k.argumentOf(setting)] = types.BoolValue(text != "false")
		default:
			changes[k.argumentOf(setting)] = stringOrNull(text)
		}
	}
	if found.ExpiresIn != prior.ExpiresIn {
		changes["expires_in"] = types.StringNull()
		if found.ExpiresIn > 0 {
			changes["expires_in"] = types.StringValue(store.FormatDuration(found.ExpiresIn))
		}
	}
	if stored.set("tags") {
		tags := stored.elements("tags")
		for key := range prior.Tags {
			delete(tags, key) // what remains is null
		}
		changes["tags"] = stringMap(tags.with(tagValues(found.Tags)))
	}
	// A mark that is gone reads as null, so that the plan puts it back.
	if found.Mark != lifecycle.Marked {
		changes["holder"] = types.StringNull()
	}
	return stored.with(changes)
}

// results returns the computed attributes after an operation.
func (k *kind) results(args object, result lifecycle.Result) object {
	return k.identify(args, identityOf(result.Secret)).with(object{
		"holder":   types.StringValue(result.State.Holder),
		"origin":   originOf(result.State),
		"tags_all": stringMap(tagValues(result.State.AllTags())),
	})
}

// applied returns the plan with its unknowns filled in. What it showed as known stays, even if someone
// else has written since: core accepts nothing else, and the next refresh catches up.
func (k *kind) applied(plan object, result lifecycle.Result) object {
	results := k.results(plan, result)
	for name := range results {
		if !plan.unknown(name) {
			delete(results, name)
		}
	}
	return plan.with(results)
}
