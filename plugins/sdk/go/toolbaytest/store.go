package toolbaytest

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"toolbay/internal/wit"
)

// The host's own limits.
const (
	longestKey  = 1024
	keysPerPage = 1000
)

type place struct {
	scope       wit.Scope
	caller, key string
}

type entry struct {
	value []byte
	// expires is by the host's clock, or 0 for never.
	expires time.Duration
}

func (i *imports) locate(scope wit.Scope, key string) (place, error) {
	if len(key) > longestKey {
		return place{}, &wit.StoreError{Kind: wit.Invalid, Message: "a key may be 1,024 bytes long at most"}
	}
	if scope == wit.PluginScope {
		return place{scope, "", key}, nil
	}
	return place{scope, i.Host.Caller, key}, nil
}

func (i *imports) live(at place) []byte {
	found := i.entries[at]
	if found.expires != 0 && found.expires <= i.elapsed {
		return nil
	}
	return found.value
}

// exchange writes the value if the entry's present one passes the test, and returns that one.
func (i *imports) exchange(scope wit.Scope, key string, value []byte, lifetime uint64, test func([]byte) bool) ([]byte, error) {
	at, err := i.locate(scope, key)
	if err != nil {
		return nil, err
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	old := i.live(at)
	if test(old) {
		written := entry{value: value}
		if lifetime > 0 {
			written.expires = i.elapsed + time.Duration(lifetime)*time.Millisecond
		}
		i.entries[at] = written
	}
	return old, nil
}

func (i *imports) Get(scope wit.Scope, key string) ([]byte, error) {
	return i.exchange(scope, key, nil, 0, func([]byte) bool { return false })
}

func (i *imports) Set(scope wit.Scope, key string, value []byte, lifetime uint64) error {
	_, err := i.exchange(scope, key, value, lifetime, func([]byte) bool { return true })
	return err
}

func (i *imports) Delete(scope wit.Scope, key string) error {
	return i.Set(scope, key, nil, 0)
}

func (i *imports) Swap(scope wit.Scope, key string, expected, value []byte, lifetime uint64) (swapped bool, err error) {
	_, err = i.exchange(scope, key, value, lifetime, func(old []byte) bool {
		swapped = bytes.Equal(old, expected)
		return swapped
	})
	return swapped, err
}

func (i *imports) Keys(scope wit.Scope, prefix string, after *string) ([]string, error) {
	wanted, err := i.locate(scope, prefix)
	if err != nil {
		return nil, err
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	var keys []string
	for at := range i.entries {
		isInScope := at.scope == wanted.scope && at.caller == wanted.caller
		if isInScope && strings.HasPrefix(at.key, prefix) && (after == nil || at.key > *after) && i.live(at) != nil {
			keys = append(keys, at.key)
		}
	}
	slices.Sort(keys)
	return keys[:min(len(keys), keysPerPage)], nil
}
