//go:build wasip1

package wasi

import (
	"context"
	"runtime"
	"time"

	"toolbay/internal/abi"
)

const (
	// briefly is how long the whole instance may stand still for one goroutine.
	briefly = time.Millisecond
	// longestNap bounds how late a slow server's answer is noticed.
	longestNap = 20 * time.Millisecond
)

// waitFor tries an operation until it reports that it is done, while other goroutines and timers run.
//
// Go's scheduler cannot wait for a pollable, and the host's poll would stop every goroutine. So the
// poll is brief, which serves a stream that is flowing, and after it the goroutine naps between
// tries. Each nap is a small part of the time so far, and so adds little to it.
func waitFor(ctx context.Context, subscribe func() pollable, try func() bool) error {
	if try() {
		return nil
	}
	runtime.Gosched()
	start := time.Now()
	pollBriefly(subscribe())
	// A response arrives only once its pollable has been asked. That is not kept between naps,
	// since an instance may hold only so many handles.
	for !(check(subscribe()) && try()) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(time.Since(start)/8, briefly), longestNap)):
		}
	}
	return nil
}

func check(awaited pollable) bool {
	defer dropPollable(awaited)
	return isReady(awaited)
}

func pollBriefly(awaited pollable) {
	abi.Begin()
	defer abi.End()
	timer := subscribeDuration(uint64(briefly))
	both := abi.NewList([]pollable{awaited, timer})
	poll(both.At, both.Len, abi.Hold(new(abi.List[uint32])))
	dropPollable(timer)
	dropPollable(awaited)
}

// receive calls an import that writes its result, which has no string or list, to an address.
func receive[T any](function func(result abi.Address)) *T {
	abi.Begin()
	defer abi.End()
	result := new(T)
	function(abi.Hold(result))
	return result
}

// take calls a method that hands out a part of a resource, and fails only when it is called twice.
func take[Whole, Part any](method func(Whole, abi.Address), whole Whole) Part {
	return *receive[abi.Result[Part, abi.None]](func(result abi.Address) { method(whole, result) }).Ok()
}
