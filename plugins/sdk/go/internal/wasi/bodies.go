//go:build wasip1

package wasi

import (
	"context"
	"io"

	"toolbay/internal/abi"
)

// download is a response's body.
type download struct {
	ctx    context.Context
	body   incomingBody
	stream inputStream
}

func (d *download) Read(buffer []byte) (count int, err error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	cancelled := waitFor(d.ctx, func() pollable { return subscribeInput(d.stream) }, func() bool {
		result := receive[abi.Result[abi.List[byte], streamError]](func(result abi.Address) {
			abi.ReceiveInto(buffer, func() { read(d.stream, uint64(len(buffer)), result) })
		})
		if result.Failed {
			err = liftStreamError(result.Err())
			return true
		}
		count = int(result.Ok().Len)
		return count > 0
	})
	if cancelled != nil {
		return 0, cancelled
	}
	return count, err
}

// Close must be called exactly once.
func (d *download) Close() error {
	dropInput(d.stream)
	dropIncomingBody(d.body)
	return nil
}

// upload sends a request's body. If that fails, the request is broken off, and its outcome says so.
func upload(ctx context.Context, body outgoingBody, from io.Reader) {
	stream := take[outgoingBody, outputStream](bodyOutput, body)
	_, err := io.Copy(&uploader{ctx, stream}, from)
	dropOutput(stream)
	if err != nil {
		dropOutgoingBody(body)
		return
	}
	receive[abi.Result[abi.None, errorCode]](func(result abi.Address) { finishBody(body, false, 0, result) })
}

type uploader struct {
	ctx    context.Context
	stream outputStream
}

func (u *uploader) Write(bytes []byte) (written int, err error) {
	for written < len(bytes) {
		room, err := u.waitForRoom()
		if err != nil {
			return written, err
		}
		piece := bytes[written:][:min(room, uint64(len(bytes)-written))]
		result := receive[abi.Result[abi.None, streamError]](func(result abi.Address) {
			lowered := abi.NewList(piece)
			write(u.stream, lowered.At, lowered.Len, result)
		})
		if result.Failed {
			return written, liftStreamError(result.Err())
		}
		written += len(piece)
	}
	return written, nil
}

func (u *uploader) waitForRoom() (uint64, error) {
	var checked *abi.Result[uint64, streamError]
	err := waitFor(u.ctx, func() pollable { return subscribeOutput(u.stream) }, func() bool {
		checked = receive[abi.Result[uint64, streamError]](func(result abi.Address) { checkWrite(u.stream, result) })
		return checked.Failed || *checked.Ok() > 0
	})
	if err != nil {
		return 0, err
	}
	if checked.Failed {
		return 0, liftStreamError(checked.Err())
	}
	return *checked.Ok(), nil
}
