//go:build wasip1

package wasi

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"toolbay/internal/abi"
)

// errorCode has the layout of wasi:http's error-code, whose payloads are not read.
type errorCode = abi.Variant[[3]uint64]

// hostError is an error that also matches the one that Go gives natively.
type hostError struct {
	message string
	native  error
}

func (e *hostError) Error() string { return e.message }
func (e *hostError) Unwrap() error { return e.native }
func (e *hostError) Timeout() bool { return e.native == os.ErrDeadlineExceeded }

// liftErrorCode knows the cases that Toolbay gives, by their places in the variant.
func liftErrorCode(code *errorCode) error {
	switch code.Case {
	case 2:
		return errors.New("no such host")
	case 3:
		return errors.New("the server or the proxy cannot be reached")
	case 4:
		return &hostError{"the server has a private address, which the plugin may not reach", os.ErrPermission}
	case 6:
		return &hostError{"connection refused", syscall.ECONNREFUSED}
	case 7:
		return &hostError{"the connection ended before the response", syscall.ECONNRESET}
	case 8, 9, 10, 33:
		return &hostError{"the connection timed out", os.ErrDeadlineExceeded}
	case 13:
		return errors.New("the server's certificate is not trusted")
	case 15:
		return &hostError{"the plugin's grants or limits do not allow the request", os.ErrPermission}
	case 19:
		return errors.New("the URL is not valid")
	case 25:
		return io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the request failed with case %d of wasi:http's error-code", code.Case)
}

// streamError has the layout of wasi:io's stream-error.
type streamError = abi.Variant[ioError]

func liftStreamError(err *streamError) error {
	const closed = 1
	if err.Case == closed {
		return io.EOF
	}
	cause := *abi.Payload[ioError](err)
	defer dropError(cause)
	code := receive[abi.Option[errorCode]](func(result abi.Address) { httpErrorCode(cause, result) })
	if !code.IsSome {
		return io.ErrUnexpectedEOF
	}
	return liftErrorCode(&code.Value)
}
