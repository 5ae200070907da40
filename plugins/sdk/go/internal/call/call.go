// Package call carries one round of a call in its context.
package call

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// ErrWaiting ends a round that has asked something, or that is to go on as a task.
var ErrWaiting = errors.New("the call must wait for the client")

// Explain adds what the SDK knows to an error of the author's function. Package wasihttp replaces it,
// so that a plugin without that package does not link net.
var Explain = func(err error) error { return err }

// Round is one run of the author's function. Its goroutines share it.
type Round struct {
	Host wit.Host

	mutex     sync.Mutex
	requests  []wit.InputRequest
	wantsTask bool
	// kept has the values of Once. It is read from the call's state on first use.
	kept map[string]json.RawMessage
}

type contextKey struct{}

// NewContext starts a round.
func NewContext(parent context.Context, host wit.Host) context.Context {
	return context.WithValue(parent, contextKey{}, &Round{Host: host})
}

// From returns the round of a context.
func From(ctx context.Context) *Round {
	round, ok := ctx.Value(contextKey{}).(*Round)
	if !ok {
		panic("toolbay: this context belongs to no call; pass on the one that your function was given, " +
			"or in a test use the Context method of toolbaytest.Host")
	}
	return round
}

// Ask adds a request to those that the round ends with.
func (r *Round) Ask(request wit.InputRequest) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.ContainsFunc(r.requests, func(known wit.InputRequest) bool { return known.Key == request.Key }) {
		r.requests = append(r.requests, request)
	}
}

// AskForTask has the call go on as a task.
func (r *Round) AskForTask() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.wantsTask = true
}

// Kept returns the JSON text that this or an earlier round kept under a key.
func (r *Round) Kept(key string) (string, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	text, ok := r.state()[key]
	return string(text), ok
}

// Keep hands JSON text on to later rounds.
func (r *Round) Keep(key, text string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.state()[key] = json.RawMessage(text)
}

func (r *Round) state() map[string]json.RawMessage {
	if r.kept == nil {
		// The first round has no state.
		r.kept, _ = shape.Unmarshal[map[string]json.RawMessage](r.Host.State(), shape.Load)
	}
	if r.kept == nil {
		r.kept = map[string]json.RawMessage{}
	}
	return r.kept
}

// Pause returns what the round waits for, or nil. It does not depend on the error that the function
// returned, which may have been reworded or joined with others on its way up.
func (r *Round) Pause() *wit.Interruption {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	pause := &wit.Interruption{Kind: wit.Ask, Requests: r.requests}
	if len(r.requests) == 0 {
		if !r.wantsTask {
			return nil
		}
		pause.Kind = wit.ContinueAsTask
	}
	if len(r.state()) > 0 {
		state, err := shape.Marshal(r.kept, shape.Save)
		if err != nil {
			return &wit.Interruption{Kind: wit.Fail, Failure: wit.Failure{Kind: wit.Internal, Message: err.Error()}}
		}
		pause.State = state
	}
	return pause
}
