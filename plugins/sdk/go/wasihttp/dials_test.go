package wasihttp

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"syscall"
	"testing"
)

func TestOnlyAFailedDialGetsTheCureAndOnlyOnce(t *testing.T) {
	refused := &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}}
	for err, want := range map[error]int{
		fmt.Errorf("fetching: %w", refused):             1,
		&net.DNSError{Err: "no such host"}:              1,
		&net.DNSError{Err: noSockets}:                   1,
		&net.OpError{Op: "read", Err: net.ErrClosed}:    0,
		errors.New("the server said: dial tcp: failed"): 0,
	} {
		got := explainDial(err)
		if strings.Count(got.Error(), "wasihttp.Route") != want || !errors.Is(got, err) {
			t.Errorf("%v became %v", err, got)
		}
	}
}
