//go:build wasip1

package component

import (
	"toolbay/internal/abi"
	"toolbay/internal/wit"
)

// host is the real [wit.Host].
//
// The ABI flattens parameters: a string or list is its address and its length, and an option is a
// flag and then its payload. A result of several words is written to the address that comes last.
type host struct{}

// receive calls an import that has no parameters and returns a string.
func receive(function func(result abi.Address)) string {
	abi.Begin()
	defer abi.End()
	var result text
	function(abi.Hold(&result))
	return result.Text()
}

// receiveOptional calls an import that returns an optional string.
func receiveOptional(function func(result abi.Address)) (string, bool) {
	abi.Begin()
	defer abi.End()
	var result optionalText
	function(abi.Hold(&result))
	return result.Value.Text(), result.IsSome
}

// lookUp calls an import that takes a string and returns an optional one.
func lookUp(function func(at abi.Address, length uint32, result abi.Address), key string) (string, bool) {
	return receiveOptional(func(result abi.Address) {
		lowered := abi.NewString(key)
		function(lowered.At, lowered.Len, result)
	})
}

func orEmpty(value string, _ bool) string { return value }

func (host) ClientInfo() string                { return orEmpty(receiveOptional(clientInfo)) }
func (host) ClientCapabilities() string        { return receive(clientCapabilities) }
func (host) CanAsk(kind wit.InputKind) bool    { return canAsk(uint32(kind)) }
func (host) Caller() string                    { return receive(caller) }
func (host) Claims() string                    { return orEmpty(receiveOptional(claims)) }
func (host) Option(name string) (string, bool) { return lookUp(getOption, name) }
func (host) Answer(key string) string          { return orEmpty(lookUp(answer, key)) }
func (host) State() string                     { return orEmpty(receiveOptional(state)) }
func (host) Meta() string                      { return orEmpty(receiveOptional(meta)) }
func (host) InTask() bool                      { return inTask() }

//go:wasmimport toolbay:plugin/context@1.0.0 client-info
func clientInfo(result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 client-capabilities
func clientCapabilities(result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 can-ask
func canAsk(kind uint32) bool

//go:wasmimport toolbay:plugin/context@1.0.0 caller
func caller(result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 claims
func claims(result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 get-option
func getOption(nameAt abi.Address, nameLen uint32, result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 answer
func answer(keyAt abi.Address, keyLen uint32, result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 state
func state(result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 meta
func meta(result abi.Address)

//go:wasmimport toolbay:plugin/context@1.0.0 in-task
func inTask() bool
