package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Manager takes one secret through its life.
type Manager struct {
	Store   store.Store
	Rules   *store.Rules
	Address store.Address
	// Dev says that Store is served by the dev server.
	Dev bool
	// NoMarks turns holder marks off.
	NoMarks bool
	// Holder is the id that a create or import takes, which no other holder of the secret may have. Empty
	// draws one.
	Holder string
	// Estate, if set, is shared by the managers of one run.
	Estate *Estate
	// Now is the clock, time.Now when nil.
	Now func() time.Time
}

// Result is a holder's state after an operation, and the secret as that left it.
type Result struct {
	State   State
	Secret  store.Secret
	Notices []Notice
}

func (m Manager) now() time.Time {
	if m.Now == nil {
		return time.Now()
	}
	return m.Now()
}

// Place tells apart stores that have the same address.
type Place struct {
	Dev     bool   `json:"dev,omitzero"`
	Account string `json:"account,omitempty"`
}

// Place returns where the store is.
func (m Manager) Place(ctx context.Context) (Place, error) {
	account, err := m.Store.Account(ctx)
	return Place{Dev: m.Dev, Account: account}, err
}

// CheckPlace refuses a store other than the one that was written to, where "not found" would mean
// nothing and a secret of the same name would be someone else's.
func (m Manager) CheckPlace(ctx context.Context, written Place) error {
	switch {
	case written.Dev && !m.Dev:
		return fmt.Errorf("%s is in state from the dev server, and this run uses the real service\nRun it under `holdfast dev`, or use another workspace or state file for the real service", m.Address)
	case !written.Dev && m.Dev:
		return fmt.Errorf("%s is in state from the real service, and this run uses the dev server\nUse another workspace or state file under `holdfast dev`", m.Address)
	}
	return m.CheckAccount(ctx, written.Account)
}

// CheckAccount refuses credentials for another account than the one given, if one is.
func (m Manager) CheckAccount(ctx context.Context, account string) error {
	if account == "" {
		return nil
	}
	here, err := m.Store.Account(ctx)
	if err == nil && here != account {
		err = fmt.Errorf("%s is in %s %s, and these credentials are for %[2]s %[4]s\nUse credentials for %[3]s", m.Address, cmp.Or(m.Rules.AccountNoun, "account"), account, here)
	}
	return err
}

// CheckReference keeps an ARN from leading to another secret: one in another account, a later one of that
// name, or "prod" for an ARN that ends in the name "prod-secret".
func (m Manager) CheckReference(ctx context.Context, reference store.Reference) error {
	if err := m.CheckAccount(ctx, reference.Account); err != nil || reference.ID == "" {
		return err
	}
	found, err := m.Store.Read(ctx, store.Query{Name: m.Address.Name})
	if errors.Is(err, store.ErrNotFound) {
		found, _ = m.Deleted(ctx)
	} else if err != nil {
		return err
	}
	if found.ID != reference.ID {
		return fmt.Errorf("no secret has the ARN %s\nGive it in full, with its random ending, or give the secret's name", reference.ID)
	}
	return nil
}

// need says how much a read depends on the value.
type need uint8

const (
	noValue need = iota
	valueIfAllowed
	valueRequired
)

// read returns the current version, with the parts that these specs manage. It does without a part
// that it is denied and does not depend on.
func (m Manager) read(ctx context.Context, record Record, value need, specs ...Spec) (store.Secret, error) {
	return m.readExpecting(ctx, record, store.Query{}, value, specs...)
}

// confirm is read, for a caller that can do with a Partial secret if it is as prior has it.
func (m Manager) confirm(ctx context.Context, prior State, value need) (store.Secret, error) {
	if prior.Unverified {
		return m.read(ctx, prior.Record, value, prior.Spec)
	}
	query := store.Query{Expected: &store.Metadata{Attrs: prior.Attrs, Tags: prior.AllTags()}}
	if prior.Marked {
		query.Expected.Tags[MarkPrefix+prior.Holder] = string(prior.Role)
	}
	if prior.followsStore() && !prior.Foreign && !prior.Imported {
		query.KnownValue = prior.Value
	}
	return m.readExpecting(ctx, prior.Record, query, value, prior.Spec)
}

func (m Manager) readExpecting(ctx context.Context, record Record, query store.Query, value need, specs ...Spec) (store.Secret, error) {
	query.Name, query.Known, query.Parts = m.Address.Name, record.Stamp, store.WithAttrs
	needsTags := !m.NoMarks || slices.ContainsFunc(specs, func(spec Spec) bool { return len(spec.AllTags()) > 0 })
	if needsTags || record.Marked {
		query.Parts |= store.WithTags
	}
	if value != noValue {
		query.Parts |= store.WithValue
	}
	for {
		secret, err := m.Store.Read(ctx, query)
		switch {
		case errors.Is(err, store.ErrTagsDenied) && !needsTags && query.Parts.Has(store.WithTags):
			query.Parts &^= store.WithTags
		case errors.Is(err, store.ErrDenied) && value == valueIfAllowed && query.Parts.Has(store.WithValue):
			query.Parts &^= store.WithValue
		default:
			return secret, m.explain(err)
		}
	}
}

var errMarksAreTags = errors.New("holder marks are tags: where tagging is forbidden, set holder_tags = false in the provider")

// explain adds the way out of a denial that holder marks may have caused.
func (m Manager) explain(err error) error {
	if !m.NoMarks && errors.Is(err, store.ErrTagsDenied) && !errors.Is(err, errMarksAreTags) {
		return errors.Join(err, errMarksAreTags)
	}
	return err
}

// Missing reports whether err says that a secret is not there, or that its store is not.
func Missing(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrNoStore)
}
