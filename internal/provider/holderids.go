package provider

import (
	"sync"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// holderIDs hands out the ids of new instances. Secrets that one process creates, imports or moves get the same id, and
// so the same mark, which lets one call check the tags of many. Two holders of the same secret always get different
// ids.
type holderIDs struct {
	mu    sync.Mutex
	ids   []string
	taken map[store.Address]int // how many of the ids each secret has used
}

func (h *holderIDs) next(rules *store.Rules, secret store.Address) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.taken == nil {
		h.taken = map[store.Address]int{}
	}
	secret.Name = rules.Canonical(secret.Name)
	if h.taken[secret] == len(h.ids) {
		h.ids = append(h.ids, lifecycle.NewHolder())
	}
	h.taken[secret]++
	return h.ids[h.taken[secret]-1]
}
