package toolbay

import (
	"errors"
	"fmt"
	"io/fs"

	"toolbay/internal/wit"
)

// classified is an error that says which protocol error it is.
type classified struct {
	error
	kind wit.ErrorKind
	// fromTools says that it stays a protocol error when a tool returns it.
	fromTools bool
}

func (e *classified) Unwrap() error { return e.error }

// NotFound is like fmt.Errorf, for a resource that is not there. An error that matches
// fs.ErrNotExist counts as one too.
func NotFound(format string, arguments ...any) error {
	return &classified{error: fmt.Errorf(format, arguments...), kind: wit.NotFound}
}

// InvalidParams is like fmt.Errorf, for arguments of a resource or prompt that are wrong.
func InvalidParams(format string, arguments ...any) error {
	return &classified{error: fmt.Errorf(format, arguments...), kind: wit.InvalidParams}
}

// ProtocolError is like fmt.Errorf, for an error that is a protocol error even from a tool. The
// client sees it, and the model usually does not.
func ProtocolError(format string, arguments ...any) error {
	return &classified{error: fmt.Errorf(format, arguments...), kind: wit.Internal, fromTools: true}
}

func isProtocolError(err error) bool {
	var known *classified
	return errors.As(err, &known) && known.fromTools
}

func toFailure(err error) *wit.Failure {
	if err == nil {
		return nil
	}
	failure := &wit.Failure{Kind: wit.Internal, Message: err.Error()}
	var known *classified
	if errors.As(err, &known) {
		failure.Kind = known.kind
	} else if errors.Is(err, fs.ErrNotExist) {
		failure.Kind = wit.NotFound
	}
	return failure
}

func invalidResult(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the result cannot be sent: %w", err)
}
