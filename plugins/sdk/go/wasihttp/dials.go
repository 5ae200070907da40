package wasihttp

import (
	"errors"
	"fmt"
	"net"
	"strings"
)

const noSockets = "a plugin in Go has no sockets; pass an http.Transport of your own to wasihttp.Route"

// explainDial adds the cure to a failed dial. Go's network on WASI is only in memory, and says of
// a server that is running that it refused the connection.
func explainDial(err error) error {
	var operation *net.OpError
	var lookup *net.DNSError
	isDial := errors.As(err, &operation) && operation.Op == "dial" || errors.As(err, &lookup)
	if !isDial || strings.Contains(err.Error(), noSockets) {
		return err
	}
	return fmt.Errorf("%w (%s)", err, noSockets)
}
