//go:build wasip1

// Package wasi sends requests with wasi:http.
package wasi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"toolbay/internal/abi"
)

// Send sends a request that http.ReadRequest has read. Of the response, it sets the status, the
// headers and the body. Cancelling ctx breaks the exchange off.
func Send(ctx context.Context, scheme, authority string, request *http.Request) (*http.Response, error) {
	outgoing, err := lowerRequest(scheme, authority, request)
	if err != nil {
		return nil, err
	}
	if request.Body != http.NoBody {
		// A server may answer before it has read all of the body.
		go upload(ctx, take[outgoingRequest, outgoingBody](requestBody, outgoing), request.Body)
	}
	started := receive[abi.Result[futureResponse, errorCode]](func(result abi.Address) { handle(outgoing, false, 0, result) })
	if started.Failed {
		return nil, liftErrorCode(started.Err())
	}
	future := *started.Ok()
	defer dropFuture(future)

	// The outer result fails only when the response is taken twice.
	type outcome = abi.Option[abi.Result[abi.Result[incomingResponse, errorCode], abi.None]]
	var got *outcome
	err = waitFor(ctx, func() pollable { return subscribeResponse(future) }, func() bool {
		got = receive[outcome](func(result abi.Address) { getResponse(future, result) })
		return got.IsSome
	})
	if err != nil {
		return nil, err
	}
	answered := got.Value.Ok()
	if answered.Failed {
		return nil, liftErrorCode(answered.Err())
	}
	return liftResponse(ctx, *answered.Ok()), nil
}

func lowerRequest(scheme, authority string, request *http.Request) (outgoingRequest, error) {
	headers, err := lowerHeaders(request.Header)
	if err != nil {
		return 0, err
	}
	abi.Begin()
	defer abi.End()
	// The last cases of the variants method and scheme take any name.
	const otherMethod, otherScheme = 9, 2
	method, protocol := abi.NewString(request.Method), abi.NewString(scheme)
	server, path := abi.NewString(authority), abi.NewString(request.RequestURI)
	outgoing := newRequest(headers)
	if setMethod(outgoing, otherMethod, method.At, method.Len) ||
		setScheme(outgoing, true, otherScheme, protocol.At, protocol.Len) ||
		setAuthority(outgoing, true, server.At, server.Len) ||
		setPath(outgoing, true, path.At, path.Len) {
		dropRequest(outgoing)
		return 0, errors.New("the method or the URL is not valid")
	}
	return outgoing, nil
}

// lowerHeaders leaves out those that are about the connection, which is the host's.
func lowerHeaders(header http.Header) (fields, error) {
	const forbidden = 1
	lowered := newFields()
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			appended := receive[abi.Result[abi.None, uint8]](func(result abi.Address) {
				n, v := abi.NewString(name), abi.NewList([]byte(value))
				appendField(lowered, n.At, n.Len, v.At, v.Len, result)
			})
			if appended.Failed && *appended.Err() != forbidden {
				dropFields(lowered)
				return 0, fmt.Errorf("the header %s is not valid", name)
			}
		}
	}
	return lowered, nil
}

func liftResponse(ctx context.Context, incoming incomingResponse) *http.Response {
	defer dropResponse(incoming)
	body := take[incomingResponse, incomingBody](responseBody, incoming)
	return &http.Response{
		StatusCode: int(responseStatus(incoming)),
		Header:     liftHeaders(responseHeaders(incoming)),
		Body:       &download{ctx, body, take[incomingBody, inputStream](bodyInput, body)},
	}
}

func liftHeaders(headers fields) http.Header {
	abi.Begin()
	defer abi.End()
	defer dropFields(headers)
	var entries abi.List[struct {
		name  abi.String
		value abi.List[byte]
	}]
	fieldEntries(headers, abi.Hold(&entries))
	lifted := http.Header{}
	for _, entry := range entries.Items() {
		lifted.Add(entry.name.Text(), string(entry.value.Items()))
	}
	return lifted
}
