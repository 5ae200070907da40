//go:build wasip1

package component

import (
	"toolbay/internal/abi"
	"toolbay/internal/wit"
)

// storeError has a sentence in each of its cases.
type storeError = abi.Variant[text]

func liftStoreError[T any](result *abi.Result[T, storeError]) error {
	if !result.Failed {
		return nil
	}
	err := result.Err()
	return &wit.StoreError{Kind: wit.StoreErrorKind(err.Case), Message: abi.Payload[text](err).Text()}
}

func (host) Get(scope wit.Scope, key string) ([]byte, error) {
	abi.Begin()
	defer abi.End()
	k := abi.NewString(key)
	var result abi.Result[abi.Option[abi.List[byte]], storeError]
	storeGet(uint32(scope), k.At, k.Len, abi.Hold(&result))
	if result.Failed || !result.Ok().IsSome {
		return nil, liftStoreError(&result)
	}
	return result.Ok().Value.Items(), nil
}

func (host) Set(scope wit.Scope, key string, value []byte, lifetime uint64) error {
	abi.Begin()
	defer abi.End()
	k, v := abi.NewString(key), abi.NewList(value)
	var result abi.Result[abi.None, storeError]
	storeSet(uint32(scope), k.At, k.Len, v.At, v.Len, lifetime > 0, lifetime, abi.Hold(&result))
	return liftStoreError(&result)
}

func (host) Delete(scope wit.Scope, key string) error {
	abi.Begin()
	defer abi.End()
	k := abi.NewString(key)
	var result abi.Result[abi.None, storeError]
	storeDelete(uint32(scope), k.At, k.Len, abi.Hold(&result))
	return liftStoreError(&result)
}

func (host) Swap(scope wit.Scope, key string, expected, value []byte, lifetime uint64) (bool, error) {
	abi.Begin()
	defer abi.End()
	k, e, v := abi.NewString(key), abi.NewList(expected), abi.NewList(value)
	var result abi.Result[bool, storeError]
	storeSwap(
		uint32(scope), k.At, k.Len,
		expected != nil, e.At, e.Len,
		value != nil, v.At, v.Len,
		lifetime > 0, lifetime,
		abi.Hold(&result),
	)
	return !result.Failed && *result.Ok(), liftStoreError(&result)
}

func (host) Keys(scope wit.Scope, prefix string, after *string) ([]string, error) {
	abi.Begin()
	defer abi.End()
	p := abi.NewString(prefix)
	var a text
	if after != nil {
		a = abi.NewString(*after)
	}
	var result abi.Result[abi.List[text], storeError]
	storeKeys(uint32(scope), p.At, p.Len, after != nil, a.At, a.Len, abi.Hold(&result))
	if result.Failed {
		return nil, liftStoreError(&result)
	}
	var keys []string
	for _, key := range result.Ok().Items() {
		keys = append(keys, key.Text())
	}
	return keys, nil
}

//go:wasmimport toolbay:plugin/store@1.0.0 get
func storeGet(scope uint32, keyAt abi.Address, keyLen uint32, result abi.Address)

//go:wasmimport toolbay:plugin/store@1.0.0 set
func storeSet(
	scope uint32, keyAt abi.Address, keyLen uint32,
	valueAt abi.Address, valueLen uint32,
	expires bool, lifetime uint64,
	result abi.Address,
)

//go:wasmimport toolbay:plugin/store@1.0.0 delete
func storeDelete(scope uint32, keyAt abi.Address, keyLen uint32, result abi.Address)

//go:wasmimport toolbay:plugin/store@1.0.0 swap
func storeSwap(
	scope uint32, keyAt abi.Address, keyLen uint32,
	hasExpected bool, expectedAt abi.Address, expectedLen uint32,
	hasValue bool, valueAt abi.Address, valueLen uint32,
	expires bool, lifetime uint64,
	result abi.Address,
)

//go:wasmimport toolbay:plugin/store@1.0.0 keys
func storeKeys(
	scope uint32, prefixAt abi.Address, prefixLen uint32,
	hasAfter bool, afterAt abi.Address, afterLen uint32,
	result abi.Address,
)
