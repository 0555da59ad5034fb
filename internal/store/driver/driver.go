// Package driver says what a store's package gives the rest of the product: one Driver, which is listed in stores.All.
// The provider and the commands know a store only through that.
package driver

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

// Driver is one kind of store.
type Driver struct {
	store.Grammar
	Resource

	// Title is the service's short name, for the reference pages.
	Title  string
	Rules  *store.Rules
	SignIn *SignIn
	// Open returns the store of a resolved scope. The session is one that SignIn started.
	Open func(ctx context.Context, session Session, scope string) (store.Store, error)
}

// SignIn is the way to sign in to one cloud or server. Drivers that have the same one share its Session.
type SignIn struct {
	// Block is the name of its block in the provider's configuration, and Schema describes that block.
	Block  string
	Schema func() schema.Block
	// Start must make no call and read no credentials.
	Start func(Options) (Session, error)
}

// Options say how to sign in. What they leave empty comes from the environment.
type Options struct {
	// Block and Warnings are set by the provider.
	Block    tf.Object
	Warnings *diag.Diagnostics
	// Profile is set by a command, from an address.
	Profile string
	// Dev is set under the dev server. A session must then reach no real service, whatever the other options say.
	Dev *devenv.Connection
}

// Session signs in when it is first needed. It is never used concurrently.
type Session interface {
	// Resolve gives a scope its one full spelling, and fills in the default.
	Resolve(ctx context.Context, scope string) (string, error)
}
