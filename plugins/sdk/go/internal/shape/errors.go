package shape

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// deepest is how far values may nest. The host reads no deeper, and one that holds itself gets there.
const deepest = 120

var errTooDeep = errors.New("the value is nested too deeply, or holds itself")

// pathError is a fault somewhere within a value.
type pathError struct {
	// steps lead from the fault out to the whole value.
	steps []string
	cause error
}

func (e *pathError) Error() string {
	steps := slices.Clone(e.steps)
	slices.Reverse(steps)
	return fmt.Sprintf("`%s` %v", strings.Join(steps, "."), e.cause)
}

func (e *pathError) Unwrap() error { return e.cause }

// within says which member or item an error is about.
func within(step any, err error) error {
	if err == nil || err == errTooDeep {
		return err
	}
	path, ok := err.(*pathError)
	if !ok {
		path = &pathError{cause: err}
	}
	path.steps = append(path.steps, fmt.Sprint(step))
	return path
}

// whole gives a subject to an error that is about no member or item.
func whole(err error) error {
	if _, ok := err.(*pathError); ok || err == nil || err == errTooDeep {
		return err
	}
	return fmt.Errorf("the value %w", err)
}
