package toolbay

import (
	"context"
	"fmt"

	"toolbay/internal/call"
	"toolbay/internal/shape"
)

// Once runs work in the first round of a call that gets here, and gives later rounds the same
// value. The value travels as JSON, so only exported fields are kept. An error is not kept.
//
// A client that sends an old round again runs what came after that round again, so use the store
// for what must never repeat.
func Once[T any](ctx context.Context, key string, work func() (T, error)) (T, error) {
	round := call.From(ctx)
	text, isKept := round.Kept(key)
	if !isKept {
		value, err := work()
		if err != nil {
			return value, err
		}
		if text, err = shape.Marshal(&value, shape.Save); err != nil {
			return value, fmt.Errorf("once %q: %w", key, err)
		}
		round.Keep(key, text)
	}
	// The first round reads the value back too, so that every round has just the same.
	value, err := shape.Unmarshal[T](text, shape.Load)
	if err != nil {
		return value, fmt.Errorf("once %q: %w", key, err)
	}
	return value, nil
}

// ContinueAsTask makes the rest of a tool a task, where the client has tasks. Return its error, if
// it has one: the tool then runs again from its top, and gets nil here.
func ContinueAsTask(ctx context.Context) error {
	round := call.From(ctx)
	if round.Host.InTask() {
		return nil
	}
	round.AskForTask()
	return call.ErrWaiting
}
