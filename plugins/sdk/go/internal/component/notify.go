//go:build wasip1

package component

import "toolbay/internal/abi"

func (host) Progress(done, total float64, message string) {
	abi.Begin()
	defer abi.End()
	lowered := abi.OptionalString(message)
	progress(done, total != 0, total, lowered.IsSome, lowered.Value.At, lowered.Value.Len)
}

func (host) Log(level uint8, data string) {
	abi.Begin()
	defer abi.End()
	lowered := abi.NewString(data)
	log(uint32(level), lowered.At, lowered.Len)
}

func (host) ListChanged(kind uint8) {
	listChanged(uint32(kind))
}

func (host) ResourceUpdated(uri string) {
	abi.Begin()
	defer abi.End()
	lowered := abi.NewString(uri)
	resourceUpdated(lowered.At, lowered.Len)
}

//go:wasmimport toolbay:plugin/notify@1.0.0 progress
func progress(done float64, hasTotal bool, total float64, hasMessage bool, messageAt abi.Address, messageLen uint32)

//go:wasmimport toolbay:plugin/notify@1.0.0 log
func log(level uint32, dataAt abi.Address, dataLen uint32)

//go:wasmimport toolbay:plugin/notify@1.0.0 list-changed
func listChanged(kind uint32)

//go:wasmimport toolbay:plugin/notify@1.0.0 resource-updated
func resourceUpdated(uriAt abi.Address, uriLen uint32)
