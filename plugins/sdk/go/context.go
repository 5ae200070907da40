package toolbay

import (
	"context"

	"toolbay/internal/call"
	"toolbay/internal/shape"
)

// GetOption returns the value that the operator gave an option, or else its default, or else "".
func GetOption(ctx context.Context, name string) string {
	value, _ := LookupOption(ctx, name)
	return value
}

// LookupOption is like [GetOption], and also reports whether the option has a value.
func LookupOption(ctx context.Context, name string) (string, bool) {
	return call.From(ctx).Host.Option(name)
}

// Caller says who is calling: a stable, verified identifier, or "local" where nobody signs in.
func Caller(ctx context.Context) string {
	return call.From(ctx).Host.Caller()
}

// Claims returns the verified claims of the caller's token, or nil.
func Claims(ctx context.Context) map[string]any {
	return parseObject(call.From(ctx).Host.Claims())
}

// ClientInfo returns the client's unverified description of itself, or nil.
func ClientInfo(ctx context.Context) map[string]any {
	return parseObject(call.From(ctx).Host.ClientInfo())
}

// ClientCapabilities returns the capabilities that the client declared.
func ClientCapabilities(ctx context.Context) map[string]any {
	return parseObject(call.From(ctx).Host.ClientCapabilities())
}

// Meta returns the request's _meta, or nil.
func Meta(ctx context.Context) map[string]any {
	return parseObject(call.From(ctx).Host.Meta())
}

// parseObject returns nil for what is absent, or is no object.
func parseObject(text string) map[string]any {
	object, _ := shape.Unmarshal[map[string]any](text, shape.Load)
	return object
}
