package wasihttp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// sender sends one request, and returns its response's status, headers and body.
type sender func(ctx context.Context, scheme, authority string, request *http.Request) (*http.Response, error)

// bridge gives a Transport connections in memory, whose far end passes each request to send.
//
// A RoundTripper of its own would be more direct. But libraries assert that the default one is a
// *http.Transport and clone it, and this way it is Go's own code that handles gzip and headers.
func bridge(transport *http.Transport, send sender) {
	dialer := func(scheme string) func(context.Context, string, string) (net.Conn, error) {
		return func(_ context.Context, _, authority string) (net.Conn, error) {
			return dial(scheme, authority, send), nil
		}
	}
	transport.DialContext = dialer("http")
	transport.DialTLSContext = dialer("https")
	transport.Proxy = nil
	transport.ForceAttemptHTTP2 = false
	// The far end never says "100 Continue".
	transport.ExpectContinueTimeout = 0
}

func dial(scheme, authority string, send sender) net.Conn {
	ctx, cancel := context.WithCancel(context.Background())
	requestReader, requestWriter := io.Pipe()
	responseReader, responseWriter := io.Pipe()
	exchange := func() error {
		request, err := http.ReadRequest(bufio.NewReader(requestReader))
		if err != nil {
			return err
		}
		response, err := send(ctx, scheme, authority, request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return writeResponse(responseWriter, response)
	}
	// The Transport reads an error where it expects the response, and hands it to its caller.
	go func() { responseWriter.CloseWithError(exchange()) }()
	return &connection{responseReader, requestWriter, cancel, address(authority)}
}

// writeResponse needs no chunks, since a body without a length ends where the connection does.
func writeResponse(to io.Writer, response *http.Response) error {
	response.Header.Del("Transfer-Encoding")
	response.Header.Set("Connection", "close")
	head := bufio.NewWriter(to)
	// A bufio.Writer keeps its first error for Flush.
	fmt.Fprintf(head, "HTTP/1.1 %03d %s\r\n", response.StatusCode, http.StatusText(response.StatusCode))
	_ = response.Header.Write(head)
	fmt.Fprint(head, "\r\n")
	if err := head.Flush(); err != nil {
		return err
	}
	_, err := io.Copy(to, response.Body)
	return err
}

// connection is the Transport's end, and carries one request. A Transport sets no deadlines: it
// closes the connection of a request that is cancelled or takes too long.
type connection struct {
	response *io.PipeReader
	request  *io.PipeWriter
	cancel   context.CancelFunc
	remote   address
}

func (c *connection) Read(buffer []byte) (int, error)  { return c.response.Read(buffer) }
func (c *connection) Write(buffer []byte) (int, error) { return c.request.Write(buffer) }
func (c *connection) LocalAddr() net.Addr              { return address("plugin") }
func (c *connection) RemoteAddr() net.Addr             { return c.remote }
func (c *connection) SetDeadline(time.Time) error      { return nil }
func (c *connection) SetReadDeadline(time.Time) error  { return nil }
func (c *connection) SetWriteDeadline(time.Time) error { return nil }

func (c *connection) Close() error {
	c.cancel()
	c.request.CloseWithError(net.ErrClosed)
	return c.response.Close()
}

type address string

func (address) Network() string  { return "toolbay" }
func (a address) String() string { return string(a) }
