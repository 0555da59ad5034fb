package lifecycle

import (
	"errors"
	"sync"
	"time"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/locks"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Run is what the managers of one plan, one apply or one command share.
type Run struct {
	started time.Time
	ledger  ledger

	mu sync.Mutex
	// refreshed is what each refresh found, by canonical address and holder, for the plan that follows it.
	refreshed map[store.Address]map[string]refresh
	// enforced is the value that the configuration enforces for each secret.
	enforced map[store.Address]store.Value
	// failedLooks is why a store could not be asked about new secrets.
	failedLooks map[store.Store]error
	// handovers wait for their new instances.
	handovers map[store.Address][]handover
	// created and deleted are the secrets that this apply has created or adopted, and those that it has deleted.
	created, deleted sync.Map
}

// NewRun starts a run. shared, which may be nil, connects it with the runs of the other provider aliases.
func NewRun(shared *locks.SharedLog) *Run {
	return &Run{
		started: time.Now(), ledger: ledger{shared: shared},
		refreshed: map[store.Address]map[string]refresh{}, enforced: map[store.Address]store.Value{},
		failedLooks: map[store.Store]error{}, handovers: map[store.Address][]handover{},
	}
}

type refresh struct {
	state State
	seen  *sighting // nil if the store cannot be found
}

func (r *Run) remember(m Manager, state State, seen *sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	address := m.canonical()
	if r.refreshed[address] == nil {
		r.refreshed[address] = map[string]refresh{}
	}
	r.refreshed[address][state.Holder] = refresh{state, seen}
}

func (r *Run) recall(m Manager, holder string) (_ *sighting, refreshed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, refreshed := r.refreshed[m.canonical()][holder]
	return found.seen, refreshed
}

// Refreshed reports whether this run has refreshed the holder. The plan that core makes during an apply has not.
func (m Manager) Refreshed(holder string) bool {
	_, refreshed := m.Run.recall(m, holder)
	return refreshed
}

// enforce refuses a second resource that enforces another value for the same secret.
func (m Manager) enforce(spec Spec) error {
	if !spec.enforces() {
		return nil
	}
	m.Run.mu.Lock()
	defer m.Run.mu.Unlock()
	if other, taken := m.Run.enforced[m.canonical()]; taken && !other.Equal(spec.Value) {
		return conflictError(m.Address)
	}
	m.Run.enforced[m.canonical()] = spec.Value
	return nil
}

// unreachable returns the failure after which this run no longer looks for new secrets in the store, if any.
func (r *Run) unreachable(in store.Store) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.failedLooks[in]; !errors.Is(err, store.ErrDenied) { // a denial is quick, and may be for one name only
		return err
	}
	return nil
}

// failedToLook records a failure, and reports whether it is the first in that store.
func (r *Run) failedToLook(in store.Store, err error) (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first = r.failedLooks[in] == nil
	r.failedLooks[in] = err
	return first
}

func happened(to *sync.Map, m Manager) bool {
	_, found := to.Load(m.canonical())
	return found
}
