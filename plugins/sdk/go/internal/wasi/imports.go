//go:build wasip1

package wasi

import "toolbay/internal/abi"

// Each of these is a handle to the resource of the same name.
type (
	pollable         uint32
	ioError          uint32
	inputStream      uint32
	outputStream     uint32
	fields           uint32
	outgoingRequest  uint32
	outgoingBody     uint32
	futureResponse   uint32
	incomingResponse uint32
	incomingBody     uint32
)

//go:wasmimport wasi:clocks/monotonic-clock@0.2.0 subscribe-duration
func subscribeDuration(nanoseconds uint64) pollable

//go:wasmimport wasi:io/poll@0.2.0 poll
func poll(listAt abi.Address, listLen uint32, result abi.Address)

//go:wasmimport wasi:io/poll@0.2.0 [method]pollable.ready
func isReady(pollable) bool

//go:wasmimport wasi:io/poll@0.2.0 [resource-drop]pollable
func dropPollable(pollable)

//go:wasmimport wasi:io/error@0.2.0 [resource-drop]error
func dropError(ioError)

//go:wasmimport wasi:io/streams@0.2.0 [method]input-stream.read
func read(stream inputStream, most uint64, result abi.Address)

//go:wasmimport wasi:io/streams@0.2.0 [method]input-stream.subscribe
func subscribeInput(inputStream) pollable

//go:wasmimport wasi:io/streams@0.2.0 [resource-drop]input-stream
func dropInput(inputStream)

//go:wasmimport wasi:io/streams@0.2.0 [method]output-stream.check-write
func checkWrite(stream outputStream, result abi.Address)

//go:wasmimport wasi:io/streams@0.2.0 [method]output-stream.write
func write(stream outputStream, bytesAt abi.Address, bytesLen uint32, result abi.Address)

//go:wasmimport wasi:io/streams@0.2.0 [method]output-stream.subscribe
func subscribeOutput(outputStream) pollable

//go:wasmimport wasi:io/streams@0.2.0 [resource-drop]output-stream
func dropOutput(outputStream)

//go:wasmimport wasi:http/types@0.2.0 http-error-code
func httpErrorCode(err ioError, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [constructor]fields
func newFields() fields

//go:wasmimport wasi:http/types@0.2.0 [method]fields.append
func appendField(to fields, nameAt abi.Address, nameLen uint32, valueAt abi.Address, valueLen uint32, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [method]fields.entries
func fieldEntries(of fields, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]fields
func dropFields(fields)

//go:wasmimport wasi:http/types@0.2.0 [constructor]outgoing-request
func newRequest(headers fields) outgoingRequest

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-method
func setMethod(request outgoingRequest, method uint32, otherAt abi.Address, otherLen uint32) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-scheme
func setScheme(request outgoingRequest, isSome bool, scheme uint32, otherAt abi.Address, otherLen uint32) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-authority
func setAuthority(request outgoingRequest, isSome bool, at abi.Address, length uint32) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-path-with-query
func setPath(request outgoingRequest, isSome bool, at abi.Address, length uint32) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.body
func requestBody(request outgoingRequest, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]outgoing-request
func dropRequest(outgoingRequest)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-body.write
func bodyOutput(body outgoingBody, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [static]outgoing-body.finish
func finishBody(body outgoingBody, hasTrailers bool, trailers fields, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]outgoing-body
func dropOutgoingBody(outgoingBody)

//go:wasmimport wasi:http/outgoing-handler@0.2.0 handle
func handle(request outgoingRequest, hasOptions bool, options uint32, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [method]future-incoming-response.subscribe
func subscribeResponse(futureResponse) pollable

//go:wasmimport wasi:http/types@0.2.0 [method]future-incoming-response.get
func getResponse(future futureResponse, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]future-incoming-response
func dropFuture(futureResponse)

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-response.status
func responseStatus(incomingResponse) uint32

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-response.headers
func responseHeaders(incomingResponse) fields

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-response.consume
func responseBody(response incomingResponse, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]incoming-response
func dropResponse(incomingResponse)

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-body.stream
func bodyInput(body incomingBody, result abi.Address)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]incoming-body
func dropIncomingBody(incomingBody)
