//go:build !wasip1

package wasihttp

import "net/http"

func route(*http.Transport) {}
