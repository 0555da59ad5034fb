package lifecycle

import (
	"sync"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// Estate carries ownership across one run's replacement of a failed create. That leaves its secrets in place
// if it may have adopted any, and the new instance would otherwise be a guest even of those that it made.
type Estate struct{ secrets sync.Map }

func (e *Estate) leave(secret store.Address) {
	if e != nil {
		e.secrets.Store(secret, struct{}{})
	}
}

func (e *Estate) claim(secret store.Address) (inherited bool) {
	if e != nil {
		_, inherited = e.secrets.LoadAndDelete(secret)
	}
	return inherited
}
