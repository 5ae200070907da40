// Package handles is for tools that work in steps: one call returns a handle, and the next is given it.
//
// A handle cannot be guessed, expires, and works only for the caller who got it. Handles live in
// the caller's scope of the store, under keys that start with "toolbay/handle/".
package handles

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"toolbay"
	"toolbay/store"
)

// ErrUnknown tells the model to start again.
var ErrUnknown = toolbay.NotFound("the handle is unknown or has expired; start again")

func table[T any]() store.Table[T] {
	return store.Caller[T]("toolbay/handle/")
}

// Create keeps a value for lifetime, and returns its handle.
func Create[T any](ctx context.Context, value T, lifetime time.Duration) (string, error) {
	var random [16]byte
	// It never returns an error.
	_, _ = rand.Read(random[:])
	handle := hex.EncodeToString(random[:])
	if err := table[T]().Expiring(lifetime).Set(ctx, handle, value); err != nil {
		return "", err
	}
	return handle, nil
}

// Get returns the value behind a handle, or [ErrUnknown].
func Get[T any](ctx context.Context, handle string) (T, error) {
	value, found, err := table[T]().Get(ctx, handle)
	if err == nil && !found {
		err = ErrUnknown
	}
	return value, err
}

// Set replaces the value behind a live handle, which then lasts for another lifetime.
func Set[T any](ctx context.Context, handle string, value T, lifetime time.Duration) error {
	_, err := table[any]().Expiring(lifetime).Update(ctx, handle, func(_ any, found bool) (any, error) {
		if !found {
			return nil, ErrUnknown
		}
		return value, nil
	})
	return err
}

// Release ends a handle.
func Release(ctx context.Context, handle string) error {
	return table[any]().Delete(ctx, handle)
}
