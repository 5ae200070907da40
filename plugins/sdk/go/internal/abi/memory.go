//go:build wasip1

// Package abi is the canonical ABI of the component model, as far as the SDK needs it.
//
// Go lays a struct's fields out as the ABI lays a record's out, so a WIT type is written as a Go
// type made of the ones in this package, and no offset is ever written down.
//
// The ABI's addresses are 32-bit numbers, which the garbage collector does not follow. This package
// therefore holds on to all memory that crosses, in either direction, from [Begin] to [End]. Nothing
// that crosses may lie on a goroutine's stack, which can move when the host calls back to allocate.
package abi

import "unsafe"

var (
	// held lists the memory that the host may read, or has written.
	held []unsafe.Pointer
	// exchanges counts those that have begun and not ended. Goroutines take turns at any allocation,
	// so exchanges can overlap.
	exchanges int
	// offered is where the host's next list of bytes goes, during [ReceiveInto].
	offered []byte
	// hasHeap is false while Go's runtime is starting.
	hasHeap bool
)

func init() {
	hasHeap = true
}

// Address is a place in the component's memory.
type Address uint32

func (address Address) pointer() unsafe.Pointer {
	return unsafe.Add(nil, address)
}

func hold(pointer unsafe.Pointer) Address {
	pin()
	held = append(held, pointer)
	unpin()
	return Address(uintptr(pointer))
}

// Hold returns the address of a value for the host to read or write. Holding it makes the compiler
// put it on the heap.
func Hold[T any](value *T) Address {
	return hold(unsafe.Pointer(value))
}

// Begin starts an exchange with the host.
func Begin() {
	exchanges++
}

// End ends an exchange. Values that were lifted in it stay valid.
func End() {
	pin()
	exchanges--
	if exchanges == 0 {
		clear(held)
		held = held[:0]
	}
	unpin()
}

// ReceiveInto calls an import that returns a list of at most len(buffer) bytes, and has the host
// write them into the buffer. The host's allocations never start a collection, so reading a long
// stream would otherwise pile up garbage.
func ReceiveInto(buffer []byte, call func()) {
	pin()
	offered = buffer
	call()
	offered = nil
	unpin()
}

// allocate serves the host, which needs memory for the strings and lists that it passes in, and the
// preview 1 adapter, which needs its stack and state when Go's runtime first reads the clock.
// The host never resizes, since both sides use UTF-8.
//
// The component model forbids calling the host from here, and Go's allocator does so in two ways.
// It may collect garbage, which reads the clock and runs other goroutines: pinning puts that off.
// It may also just time itself: the adapter then repeats its last reading.
//
//go:wasmexport cabi_realloc
//go:nosplit
func allocate(_, _, _, size uint32) Address {
	if !hasHeap {
		return Address(uintptr(sbrk(uintptr(size))))
	}
	if len(offered) > 0 && int(size) <= len(offered) {
		return Address(uintptr(unsafe.Pointer(&offered[0])))
	}
	pin()
	pauseClock(true)
	address := allocateWords(size)
	pauseClock(false)
	unpin()
	return address
}

// allocateWords returns memory that has the ABI's widest alignment.
//
//go:noinline
func allocateWords(size uint32) Address {
	words := make([]uint64, (uint64(size)+7)/8)
	return hold(unsafe.Pointer(unsafe.SliceData(words)))
}

// sbrk takes whole pages from the end of the memory, for good.
//
//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) unsafe.Pointer

// pin keeps the goroutine running, and the garbage collector waiting, until unpin.
//
//go:linkname pin runtime.procPin
func pin() int

//go:linkname unpin runtime.procUnpin
func unpin()

//go:wasmimport wasi_snapshot_preview1 adapter_monotonic_clock_set_paused
func pauseClock(paused bool)
