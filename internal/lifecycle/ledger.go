package lifecycle

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/locks"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// ledger detects a plan that would lose a value because the configuration was reorganised. Core plans the destroy of
// one resource and the create of another separately, in no fixed order. Both are recorded here, and the second one to
// be recorded detects the conflict.
type ledger struct {
	// shared, if set, has the entries of the processes that serve the other provider aliases.
	shared *locks.SharedLog

	mu         sync.Mutex
	departures map[store.Address][]departure
	arrivals   map[store.Address][]arrival
	unknown    []arrival
}

// entry is one line of the shared log. It has nothing that is derived from a value.
type entry struct {
	Departure *departure `json:",omitempty"`
	Arrival   *arrival   `json:",omitempty"`
}

// party has the fields that a departure and an arrival share.
type party struct {
	Address store.Address // canonical
	Account *Account      // nil if unknown
	Holders []string      // the holders marked on the secret, if it was read
	InSet   bool
}

// departure is a holder that releases a secret in this plan. For a prune, Holder is empty.
type departure struct {
	party

	Holder                 string
	Cause                  cause
	Deletes, Irreplaceable bool
}

// arrival is an instance that will use a secret after the apply, and has not marked it yet.
type arrival struct {
	party

	Gives gives
	// Under is the known prefix of the name, or nil if the whole name is known. Address.Scope is empty if the scope is unknown.
	Under *string
}

// gives says which value a new instance would write if the secret were deleted first.
type gives string

const (
	sameValue       gives = "same"
	configuredValue gives = "configured"
	nothing         gives = "nothing" // a random value, or none
)

func (a arrival) located() bool { return a.Under == nil && a.Address.Scope != "" }

// mayBe reports whether the arrival and the departure may be for the same secret.
func (a arrival) mayBe(d departure) bool {
	sameName := a.Address.Name == d.Address.Name
	if a.Under != nil {
		sameName = strings.HasPrefix(d.Address.Name, *a.Under)
	}
	if d.Cause == perhaps && !a.located() { // both sides are uncertain, which is not enough to refuse a plan
		return false
	}
	return sameName && (a.Address.Kind == "" || a.Address.Kind == d.Address.Kind) &&
		(a.Address.Scope == "" || a.Address.Scope == d.Address.Scope) && (a.Account == nil || *a.Account == *d.Account)
}

// depart records a departure. It reports whether the secret is deleted with an irreplaceable value, and returns an
// error if the user has not asked for that.
func (l *ledger) depart(d departure) (loses bool, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enter(entry{Departure: &d})
	return l.judge(d)
}

// arrive records an arrival, and returns an error if, together with a departure, it would lose a value.
func (l *ledger) arrive(a arrival) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enter(entry{Arrival: &a})
	candidates := l.departures[a.Address]
	if !a.located() {
		candidates = nil
		for _, departures := range l.departures {
			candidates = append(candidates, departures...)
		}
	}
	for _, d := range candidates {
		if !a.mayBe(d) {
			continue
		}
		if _, err := l.judge(d); errors.As(err, new(pairError)) {
			return err
		}
	}
	return nil
}

func (l *ledger) enter(own entry) {
	if l.departures == nil {
		l.departures, l.arrivals = map[store.Address][]departure{}, map[store.Address][]arrival{}
	}
	entries := []entry{own}
	if l.shared != nil {
		line, _ := json.Marshal(own)
		lines, _ := l.shared.Append(line) // if it fails, this process still sees its own entries
		for _, other := range lines {
			var e entry
			if string(other) != string(line) && json.Unmarshal(other, &e) == nil {
				entries = append(entries, e)
			}
		}
	}
	for _, e := range entries {
		switch {
		case e.Departure != nil:
			l.departures[e.Departure.Address] = append(l.departures[e.Departure.Address], *e.Departure)
		case e.Arrival.located():
			l.arrivals[e.Arrival.Address] = append(l.arrivals[e.Arrival.Address], *e.Arrival)
		case !slices.ContainsFunc(l.unknown, e.Arrival.sameUnknown):
			l.unknown = append(l.unknown, *e.Arrival)
		}
	}
}

func (a arrival) sameUnknown(other arrival) bool {
	return a.Address == other.Address && (a.Under == nil) == (other.Under == nil) && (a.Under == nil || *a.Under == *other.Under)
}

// judge applies mayDelete to all the departures and arrivals recorded for d's secret.
func (l *ledger) judge(d departure) (loses bool, _ error) {
	departures := slices.DeleteFunc(slices.Clone(l.departures[d.Address]), func(other departure) bool { return *other.Account != *d.Account })
	arrivals := slices.DeleteFunc(slices.Concat(l.arrivals[d.Address], l.unknown), func(a arrival) bool { return !a.mayBe(d) })
	if !deletedBy(departures, arrivals) {
		return false, nil
	}
	irreplaceable := slices.ContainsFunc(departures, func(d departure) bool { return d.Irreplaceable })
	for _, a := range arrivals {
		// A configured value is lost too, if the configuration that gave it is replaced by one that gives none.
		if lost := irreplaceable && a.Gives != sameValue || a.located() && a.Gives == nothing; !mayDelete(recreated, lost) {
			return true, pairError{d, a}
		}
	}
	for _, other := range departures {
		if !mayDelete(other.Cause, irreplaceable) {
			return true, movedError(other)
		}
	}
	return irreplaceable, nil
}

// deletedBy reports whether every holder departs, and one of them deletes the secret.
func deletedBy(departures []departure, arrivals []arrival) bool {
	var holders, leaving []string
	deletes := false
	for _, d := range departures {
		holders, leaving, deletes = append(holders, d.Holders...), append(leaving, d.Holder), deletes || d.Deletes
	}
	for _, a := range arrivals {
		holders = append(holders, a.Holders...)
	}
	return deletes && !slices.ContainsFunc(holders, func(id string) bool { return !slices.Contains(leaving, id) })
}

const (
	addMoved = "If a resource was renamed or moved to another module, add a moved block:\n\n" +
		"  moved {\n    from = OLD_ADDRESS\n    to   = NEW_ADDRESS\n  }\n\n"
	useForEach   = "If items of a list shifted under count, switch to for_each, and add a moved block from each index to its key."
	ifDestroying = "\n\nIf this is a destroy, run it with -refresh=false, which skips the plan that is refused"
	twoApplies   = `first add the new resource or key with if_exists = "adopt" and on_drift = "keep", and apply; ` +
		`then remove the old one, and apply again. With holder_tags = false, also give the old one on_destroy = "keep" in the first apply.`
)

// pairError refuses a plan that deletes a secret and creates it again.
type pairError struct {
	departure departure
	arrival   arrival
}

func (e pairError) Error() string { return e.advice() + ifDestroying }

func (e pairError) advice() string {
	const lost = "which would lose a value that the configuration cannot reproduce\n"
	switch address := e.departure.Address; {
	case e.departure.Holder == "":
		return fmt.Sprintf("a set prunes %s in this plan, and another resource may take it over\nApply that resource first, with -target, so that it holds the secret", address)
	case !e.arrival.located():
		return fmt.Sprintf("this plan deletes %s, and creates a secret whose location is unknown until the apply. It may be the same one, "+lost+
			addMoved+"If they are different secrets, use two applies: add the new one in one, and remove the old one in the other.", address)
	case e.departure.InSet || e.arrival.InSet:
		return fmt.Sprintf("this plan deletes %s and creates it again, "+lost+"To move a secret into, out of or between sets, use two applies: "+twoApplies+
			" If a whole set was renamed, add a moved block.", address)
	default:
		return fmt.Sprintf("this plan deletes %s and creates it again, "+lost+addMoved+useForEach+" Otherwise use two applies: "+twoApplies, address)
	}
}

// movedError refuses a new name or location that would delete an irreplaceable value.
func movedError(d departure) error {
	copyIt := "holdfast cp OLD NEW"
	if d.InSet {
		copyIt = "holdfast cp --recursive OLD NEW"
	}
	return fmt.Errorf("the new name or location would delete %s, with a value that the configuration cannot reproduce\n"+
		"To take the value along, run `%s` and set if_exists = \"adopt\", with on_drift = \"keep\" if the configuration gives a value. "+
		`To delete it and start with a new value, set on_destroy = "delete". To leave it in the store, apply on_destroy = "keep" before the change. `+
		useForEach+ifDestroying, d.Address, copyIt)
}
