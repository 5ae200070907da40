package wasihttp

import (
	"context"
	"errors"
	"net"
	"net/http"

	"toolbay/internal/call"
	"toolbay/internal/wasi"
)

func init() {
	if transport, ok := http.DefaultTransport.(*http.Transport); ok {
		route(transport)
	}
	// Whatever dials by itself would otherwise be told that a name server refused the connection.
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New(noSockets)
	}
	call.Explain = explainDial
}

func route(transport *http.Transport) {
	bridge(transport, wasi.Send)
}
