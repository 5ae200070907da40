// Package wasihttp sends the requests of net/http through Toolbay, which holds them to the plugin's
// grants, adds its secrets and does the TLS.
//
// `toolbay build` links this package into every plugin that uses net/http, and it then serves
// http.DefaultTransport and its clones. Import it only for [Route]. In a program that is not built
// as a component, such as a test, it does nothing.
package wasihttp

import "net/http"

// Route makes a Transport of your own send its requests through Toolbay. It replaces the
// Transport's dialers and proxy, and its TLS settings have no effect.
func Route(transport *http.Transport) {
	route(transport)
}
