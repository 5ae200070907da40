package toolbay

import (
	"context"
	"strings"

	"toolbay/internal/call"
	"toolbay/internal/shape"
)

// Progress reports progress, if the client asked for it. done must rise from one report to the next.
// The total may be 0 for unknown, and the message empty.
func Progress(ctx context.Context, done, total float64, message string) {
	call.From(ctx).Host.Progress(done, total, message)
}

// Level is a severity of RFC 5424.
type Level uint8

// The levels, from the least severe.
const (
	LevelDebug Level = iota
	LevelInfo
	LevelNotice
	LevelWarning
	LevelError
	LevelCritical
	LevelAlert
	LevelEmergency
)

// Log sends text, an error or any value that has a JSON form to the client's log, if the client
// asked for this level. For the operator's log, use package log or write to standard error.
func Log(ctx context.Context, level Level, data any) {
	if err, ok := data.(error); ok {
		data = err.Error()
	}
	text, err := shape.Marshal(data, shape.Output)
	if err != nil {
		text, _ = shape.Marshal(strings.ToValidUTF8("a message cannot be logged: "+err.Error(), "?"), shape.Output)
	}
	call.From(ctx).Host.Log(uint8(min(level, LevelEmergency)), text)
}

// List is one of the lists that a client keeps.
type List uint8

// The lists.
const (
	ToolList List = iota
	ResourceList
	PromptList
)

// ListChanged tells clients to fetch a list again, and the host to call [Plugin.Dynamic].
func ListChanged(ctx context.Context, list List) {
	call.From(ctx).Host.ListChanged(uint8(list))
}

// ResourceUpdated tells the subscribers of one of this plugin's resources to read it again.
func ResourceUpdated(ctx context.Context, uri string) {
	call.From(ctx).Host.ResourceUpdated(uri)
}
