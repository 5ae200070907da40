//go:build wasip1

// Package component ties the SDK to the real host: it has the exports and imports of the WIT.
package component

import (
	"fmt"
	"os"
	"runtime/debug"
	_ "unsafe" // for go:linkname

	"toolbay/internal/abi"
	"toolbay/internal/wit"
)

var (
	guest wit.Guest
	// served passes the plugin from main to the first call.
	served = make(chan wit.Guest, 1)
)

// Go does not run main in a module that has exports, so the first call does.
//
//go:linkname runMain main.main
func runMain()

// Serve hands the plugin to the exports. It never returns, so what main has deferred stays undone.
func Serve(plugin wit.Guest) {
	served <- plugin
	select {}
}

// An exchange is open whenever the host is in control: from the lowering of one export's result,
// which the host reads after the export has returned, to the lifting of the next one's arguments.
func init() {
	abi.Begin()
}

// enter starts an export, whose arguments have been lifted.
func enter() wit.Guest {
	abi.End()
	if guest == nil {
		go start()
		guest = <-served
	}
	return guest
}

func start() {
	defer func() {
		// The cause goes after the stack, so that it is among the last words.
		if cause := recover(); cause != nil {
			stop(fmt.Sprintf("%s\nmain panicked: %v", debug.Stack(), cause))
		}
	}()
	runMain()
	stop("main returned without calling toolbay.Serve")
}

// stop ends the instance. The host quotes its last words.
func stop(reason string) {
	fmt.Fprintln(os.Stderr, reason)
	os.Exit(1)
}

func lift(at abi.Address, length uint32) string {
	return abi.String{At: at, Len: length}.Text()
}

// outcome lowers what an export returns: its value, or the error if there is one.
func outcome[T, E, LoweredT, LoweredE any](value T, err *E, ok func(T) LoweredT, failed func(E) LoweredE) abi.Address {
	abi.Begin()
	result := &abi.Result[LoweredT, LoweredE]{Failed: err != nil}
	if result.Failed {
		*result.Err() = failed(*err)
	} else {
		*result.Ok() = ok(value)
	}
	return abi.Hold(result)
}

//go:wasmexport toolbay:plugin/manifest@1.0.0#describe
func describe() abi.Address {
	described, err := enter().Describe()
	if err != nil {
		stop(err.Error())
	}
	abi.Begin()
	lowered := lowerManifest(described)
	return abi.Hold(&lowered)
}

//go:wasmexport toolbay:plugin/tools@1.0.0#call
func call(nameAt abi.Address, nameLen uint32, argumentsAt abi.Address, argumentsLen uint32) abi.Address {
	name, arguments := lift(nameAt, nameLen), lift(argumentsAt, argumentsLen)
	result, interrupted := enter().Call(host{}, name, arguments)
	return outcome(result, interrupted, lowerToolResult, lowerInterruption)
}

//go:wasmexport toolbay:plugin/resources@1.0.0#read
func read(
	uriAt abi.Address, uriLen uint32,
	_ bool, templateAt abi.Address, templateLen uint32,
	variablesAt abi.Address, variablesLen uint32,
) abi.Address {
	// The ABI passes zeros for the payload of none, and those make an empty string.
	uri, template, variables := lift(uriAt, uriLen), lift(templateAt, templateLen), lift(variablesAt, variablesLen)
	result, interrupted := enter().Read(host{}, uri, template, variables)
	return outcome(result, interrupted, lowerReadResult, lowerInterruption)
}

//go:wasmexport toolbay:plugin/resources@1.0.0#enumerate
func enumerate(templateAt abi.Address, templateLen uint32) abi.Address {
	template := lift(templateAt, templateLen)
	listed, failed := enter().Enumerate(host{}, template)
	return outcome(listed, failed, lowerResources, lowerFailure)
}

//go:wasmexport toolbay:plugin/prompts@1.0.0#get
func getPrompt(nameAt abi.Address, nameLen uint32, argumentsAt abi.Address, argumentsLen uint32) abi.Address {
	name, arguments := lift(nameAt, nameLen), lift(argumentsAt, argumentsLen)
	messages, interrupted := enter().Prompt(host{}, name, arguments)
	return outcome(messages, interrupted, lowerPromptResult, lowerInterruption)
}

//go:wasmexport toolbay:plugin/completion@1.0.0#complete
func complete(
	ofTemplate bool, targetAt abi.Address, targetLen uint32,
	argumentAt abi.Address, argumentLen uint32,
	typedAt abi.Address, typedLen uint32,
	othersAt abi.Address, othersLen uint32,
) abi.Address {
	completion := wit.Completion{
		OfTemplate: ofTemplate,
		Target:     lift(targetAt, targetLen),
		Argument:   lift(argumentAt, argumentLen),
		Typed:      lift(typedAt, typedLen),
		Others:     lift(othersAt, othersLen),
	}
	values, failed := enter().Complete(host{}, completion)
	return outcome(values, failed, lowerSuggestions, lowerFailure)
}

//go:wasmexport toolbay:plugin/dynamic@1.0.0#current
func current() abi.Address {
	changed, failed := enter().Changes(host{})
	return outcome(changed, failed, lowerChanges, lowerFailure)
}
