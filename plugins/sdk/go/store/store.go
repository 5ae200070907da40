// Package store keeps a plugin's lasting state. A write that has returned survives a crash.
//
//	var books = store.Caller[Book]("books/")
//
//	book, found, err := books.Get(ctx, title)
//
// Values are kept as JSON, so only exported fields are. A member that is missing from a stored
// value is read as zero, and so a type may gain fields.
package store

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"toolbay/internal/call"
	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Why an operation failed, for errors.Is.
var (
	// ErrFull says that the plugin's share of the store is used up.
	ErrFull error = &wit.StoreError{Kind: wit.Full, Message: "the store is full"}
	// ErrInvalidKey says that a key is over 1,024 bytes long, or is not UTF-8.
	ErrInvalidKey error = &wit.StoreError{Kind: wit.Invalid, Message: "the key is not valid"}
	// ErrUnavailable says that the store cannot be reached now. A write may or may not have happened.
	ErrUnavailable error = &wit.StoreError{Kind: wit.Unavailable, Message: "the store is unavailable"}
)

// Table is the entries whose keys start with one prefix, and whose values are of one type.
// Its methods take and return keys without the prefix.
type Table[T any] struct {
	scope    wit.Scope
	prefix   string
	lifetime uint64
}

// Plugin returns a table that all of the plugin's callers share.
func Plugin[T any](prefix string) Table[T] {
	return Table[T]{scope: wit.PluginScope, prefix: prefix}
}

// Caller returns a table in which each caller sees only their own entries.
func Caller[T any](prefix string) Table[T] {
	return Table[T]{scope: wit.CallerScope, prefix: prefix}
}

// Expiring returns the same table, in which each entry that is written expires after lifetime.
func (t Table[T]) Expiring(lifetime time.Duration) Table[T] {
	// A time that has run out must not come to mean "for good".
	t.lifetime = max(wit.Milliseconds(lifetime), 1)
	return t
}

// locate refuses a key that would be changed on its way, and so could meet another.
func (t Table[T]) locate(ctx context.Context, key string) (wit.Host, string, error) {
	key = t.prefix + key
	if !utf8.ValidString(key) {
		return nil, key, fmt.Errorf("%w: %q is not UTF-8", ErrInvalidKey, key)
	}
	return call.From(ctx).Host, key, nil
}

func decode[T any](key string, stored []byte) (value T, err error) {
	if stored == nil {
		return value, nil
	}
	if value, err = shape.Unmarshal[T](string(stored), shape.Load); err != nil {
		return value, fmt.Errorf("the entry %q cannot be read: %w", key, err)
	}
	return value, nil
}

func encode[T any](key string, value T) ([]byte, error) {
	text, err := shape.Marshal(&value, shape.Save)
	if err != nil {
		return nil, fmt.Errorf("the entry %q cannot be stored: %w", key, err)
	}
	return []byte(text), nil
}

// Get returns the value under a key, and whether there is one.
func (t Table[T]) Get(ctx context.Context, key string) (value T, found bool, err error) {
	host, key, err := t.locate(ctx, key)
	if err != nil {
		return value, false, err
	}
	stored, err := host.Get(t.scope, key)
	if err != nil {
		return value, false, err
	}
	value, err = decode[T](key, stored)
	return value, stored != nil && err == nil, err
}

// Set stores a value.
func (t Table[T]) Set(ctx context.Context, key string, value T) error {
	host, key, err := t.locate(ctx, key)
	if err != nil {
		return err
	}
	encoded, err := encode(key, value)
	if err != nil {
		return err
	}
	return host.Set(t.scope, key, encoded, t.lifetime)
}

// Delete removes an entry, if there is one.
func (t Table[T]) Delete(ctx context.Context, key string) error {
	host, key, err := t.locate(ctx, key)
	if err != nil {
		return err
	}
	return host.Delete(t.scope, key)
}

// Update replaces a value atomically, and returns the new one. change gets the zero value if there
// is no entry, and runs again whenever another call has written the entry first. If change fails,
// the entry stays as it is.
func (t Table[T]) Update(ctx context.Context, key string, change func(old T, found bool) (T, error)) (T, error) {
	var zero T
	host, key, err := t.locate(ctx, key)
	if err != nil {
		return zero, err
	}
	for {
		stored, err := host.Get(t.scope, key)
		if err != nil {
			return zero, err
		}
		value, err := decode[T](key, stored)
		if err != nil {
			return zero, err
		}
		if value, err = change(value, stored != nil); err != nil {
			return zero, err
		}
		encoded, err := encode(key, value)
		if err != nil {
			return zero, err
		}
		swapped, err := host.Swap(t.scope, key, stored, encoded, t.lifetime)
		if err != nil {
			return zero, err
		}
		if swapped {
			return value, nil
		}
	}
}

// Keys returns every key that starts with prefix, in the order of their bytes.
func (t Table[T]) Keys(ctx context.Context, prefix string) ([]string, error) {
	host, prefix, err := t.locate(ctx, prefix)
	if err != nil {
		return nil, err
	}
	var keys []string
	var after *string
	for {
		page, err := host.Keys(t.scope, prefix, after)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			return keys, nil
		}
		for _, key := range page {
			keys = append(keys, strings.TrimPrefix(key, t.prefix))
		}
		after = &page[len(page)-1]
	}
}
