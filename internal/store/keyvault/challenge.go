package keyvault

import (
	"net/http"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// firstAlone holds calls back until the first has ended. The SDK learns how to sign in from the challenge to a call
// without a token, and every call that started before then would get a challenge of its own.
type firstAlone struct {
	started atomic.Bool
	ended   chan struct{}
}

func newFirstAlone() *firstAlone { return &firstAlone{ended: make(chan struct{})} }

func (f *firstAlone) Do(req *policy.Request) (*http.Response, error) {
	if !f.started.Swap(true) {
		defer close(f.ended)
		return req.Next()
	}
	select {
	case <-f.ended:
		return req.Next()
	case <-req.Raw().Context().Done():
		return nil, req.Raw().Context().Err()
	}
}
