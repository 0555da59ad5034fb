package provider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateFormat is the version of what is kept in private state.
const privateFormat = 1

// The keys of private state.
const (
	recordKey = "record" // a lifecycle.Record, or a label's place
	planKey   = "plan"   // a lifecycle.Plan, on its way from the apply's own plan to Update
)

// private is the framework's private state, whose type it does not export.
type private interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

type versioned[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

func has(ctx context.Context, from private, key string) bool {
	data, _ := from.GetKey(ctx, key)
	return data != nil
}

func load[T any](ctx context.Context, from private, key string, diags *diag.Diagnostics) T {
	var stored versioned[T]
	data, found := from.GetKey(ctx, key)
	diags.Append(found...)
	err := json.Unmarshal(data, &stored)
	if stored.Format > privateFormat {
		err = fmt.Errorf("a newer holdfast wrote it, in format %d\nUpgrade the provider", stored.Format)
	}
	failed(diags, "Cannot read this resource's state", err)
	return stored.Data
}

func save[T any](ctx context.Context, to private, key string, value T, diags *diag.Diagnostics) {
	data, err := json.Marshal(versioned[T]{Format: privateFormat, Data: value})
	if !failed(diags, "Cannot write this resource's state", err) {
		diags.Append(to.SetKey(ctx, key, data)...)
	}
}
