package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/pemtext"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Notice is something that the user should know, though nothing failed.
type Notice struct {
	Summary, Detail string

	what string // the summary without the address
}

// notice names the secret in the summary, because core folds warnings that have the same one.
func (m Manager) notice(summary, detail string, args ...any) Notice {
	return Notice{Summary: m.Address.String() + " " + summary, Detail: fmt.Sprintf(detail, args...), what: summary}
}

// NotSignedIn warns of a failure to sign in that the apply may yet mend, as by creating a role. It names no
// secret, so that core shows it once.
func NotSignedIn(err error) Notice {
	return Notice{Summary: "The plan could not look for existing secrets", Detail: err.Error() + "\nUnless this apply mends that first, it will fail."}
}

func (m Manager) takenNotice(found store.Secret) Notice {
	return m.notice("already exists", "It %s%s. Unless this apply destroys it first, the create will fail and leave it untouched. "+
		`To take it over, set if_exists = "adopt", or import it.`, standing(found), heldBy(MarksIn(found.Tags)))
}

func (m Manager) adoptionNotice(c change) Notice {
	holders := MarksIn(c.current.Tags)
	summary, fate := "will be adopted", "Its value stays as it is."+m.overdue(c)
	switch {
	case c.write && c.current.Version == "":
		fate = "It gets the configured one."
	case c.replacesValue():
		summary, fate = "will be adopted, and its value replaced", replacement(c)
	case c.write:
		fate = "Its value is the configured one."
	}
	if len(holders) > 0 {
		fate += " But if this apply destroys its last holder first, as it does a tainted one, the secret is deleted and created anew."
	}
	return m.notice(summary, "It %s%s. %s", standing(c.current), heldBy(holders), fate)
}

// moveNotices point out what a plan's diff shows, and the first apply after a move does not do.
func (m Manager) moveNotices(c change) []Notice {
	var notices []Notice
	named := c.spec.AllTags()
	if left := slices.DeleteFunc(slices.Sorted(maps.Keys(c.prior.Tags)), func(key string) bool { _, stays := named[key]; return stays }); len(left) > 0 {
		notices = append(notices, m.notice("keeps tags that the configuration does not name", "They leave the state, and stay on the secret: %s.", listOf(left)))
	}
	if c.prior.Form == Counted && c.spec.Form == Counted && !c.write && c.prior.Counter != c.spec.Counter {
		notices = append(notices, m.notice("keeps its value, though value_wo_version changes", "A move writes nothing. To write the value, change value_wo_version again after this apply."))
	}
	return notices
}

func (m Manager) importNotices(ctx context.Context, c change) []Notice {
	if c.current.Version == "" {
		return nil
	}
	// The plan's diff shows a new value, which may have been meant to be written.
	shown := (c.spec.Form == Sensitive || c.spec.Form == Insecure) && !c.prior.Value.Equal(c.spec.Value)
	if !c.write && !shown {
		if overdue := m.overdue(c); overdue != "" {
			return []Notice{m.notice("is due for rotation", "Its value stays as it is for now.%s", overdue)}
		}
		return nil
	}
	if read, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name, Parts: store.WithValue}); err == nil {
		c.current.Value = read.Value
	}
	if c.spec.Value.Equal(c.current.Value) {
		return nil
	}
	if !c.write {
		return []Notice{m.notice("was imported or moved, and keeps its value", `The store's value may differ from the configured one, and with on_drift = "keep" `+
			"this apply does not write it. To have it written, apply without on_drift, or change the value again after this apply.")}
	}
	return []Notice{m.notice("was imported or moved, and its value will be replaced", "%s", replacement(c))}
}

func replacement(c change) string {
	comparison := "Its value differs from the configured one, and will be replaced by a new version."
	if !c.spec.Value.Present() || !c.current.Value.Present() {
		comparison = "Its value cannot be compared yet. If it differs from the configured one, it will be replaced by a new version."
	}
	return comparison + ` To leave it, set on_drift = "keep".`
}

func (m Manager) overdue(c change) string {
	if c.spec.RotateAfter == 0 || m.now().Sub(c.current.Created) < c.spec.RotateAfter {
		return ""
	}
	return " It is older than rotate_after, so the next plan will rotate it."
}

// driftNotices report an outside write that the plan's own diff would not show.
func (m Manager) driftNotices(c change, plan Plan) []Notice {
	prior, spec := c.prior, c.spec
	if !prior.Foreign || prior.Imported {
		return nil
	}
	written := "Version " + prior.Version + " was written at " + store.FormatTime(prior.Written) + " by someone else."
	switch {
	case spec.OnDrift == KeepTheirs && !plan.Write && spec.Form != NoValue && (prior.OnDrift != KeepTheirs || prior.Form != spec.Form):
		return []Notice{m.notice("keeps a value from outside", `%s With on_drift = "keep" it stays, and the configured value is not written.`, written)}
	case spec.OnDrift == KeepTheirs:
	case (spec.Form == Counted || spec.Form == Generated) && !plan.Write:
		return []Notice{m.notice("was changed outside", `%s It stays until value_wo_version or generate changes, or a rotation is due. To accept such writes silently, set on_drift = "keep".`, written)}
	case prior.comparesWithStore(spec) && plan.Write && !spec.Value.Equal(c.current.Value):
		return []Notice{m.notice("was changed outside", `%s The configured value will be put back. To leave theirs, set on_drift = "keep".`, written)}
	}
	return nil
}

// valueNotices warn of changes that are allowed, but seldom meant.
func (m Manager) valueNotices(c change) []Notice {
	var notices []Notice
	if c.write && c.spec.Form == Generated && !c.spec.FormUnknown && c.spec.Recipe.bits() < weakBits {
		notices = append(notices, m.notice("gets a weak value", "generate gives it %.0f bits of randomness. Its alphabet is the characters themselves, not the name of a set.", c.spec.Recipe.bits()))
	}
	if c.replacesValue() {
		notices = append(notices, m.damageNotices("is given a damaged key or certificate", c.spec.Value)...)
	}
	if encryption := c.rules.Encryption; encryption != nil && c.write && c.spec.Form != Insecure && c.spec.Form != NoValue {
		if _, named := c.wanted[encryption.Attr]; !named && c.current.Attrs[encryption.Attr] != store.Unknown && !c.rules.Encrypted(c.current.Attrs) {
			notices = append(notices, m.notice("is not encrypted", "The configuration does not name its %s, so that stays as found. To encrypt the value, set %[1]s = %q.", encryption.Attr, encryption.On))
		}
	}
	for attr, text := range c.rules.Changes(c.current.Attrs, c.wanted) {
		if end, err := store.ParseTime(text); attr == store.Expires && err == nil && end.Before(m.now()) {
			notices = append(notices, m.notice("will have expired already", "Its expiry becomes %s. Note that expires_in counts from when the value was written, not from now.", text))
		}
		if c.rules.Fields[attr].Deletes && text != "" {
			notices = append(notices, m.notice("will be deleted by the store", "%s is no reminder: at %s the store deletes the secret and its history, whoever holds it.",
				attr, strings.Replace(text, store.Unknown, "that time", 1)))
		}
	}
	return notices
}

func (m Manager) damageNotices(summary string, value store.Value) []Notice {
	if warning := pemtext.Warning(value.Reveal()); warning != "" {
		return []Notice{m.notice(summary, "%s", warning)}
	}
	return nil
}

func standing(secret store.Secret) string {
	if secret.Version == "" {
		return "has no value yet"
	}
	return "is at version " + secret.Version
}

func heldBy(holders Holders) string {
	if len(holders) == 0 {
		return ""
	}
	return ", held by " + strings.Join(holders.IDs(), " and ")
}
