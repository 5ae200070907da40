//go:build toolbay_http

package toolbay

// `toolbay build` sets the tag for a plugin that uses net/http, which adds megabytes to any other.
import _ "toolbay/wasihttp"
