// Package toolbaytest runs a plugin in `go test`, under a host in memory that behaves as Toolbay does.
//
//	host := toolbaytest.New(t, newPlugin())
//	host.Accept("sure", map[string]any{"confirm": true})
//	result := host.Call("clear_shelf", nil)
//
// Arguments and results go through JSON, URIs are matched against templates, and a function that
// asks is run again with the answers. Files, the environment and HTTP are the test's own, and no
// grant is checked: point an option at an httptest.Server.
package toolbaytest

import (
	"context"
	"sync"
	"testing"
	"time"

	"toolbay"
	"toolbay/ask"
	"toolbay/internal/call"
	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Host plays Toolbay, the operator and the client. Change its fields between calls.
type Host struct {
	// Options are those that the operator has set. The others have their defaults.
	Options map[string]string
	// Caller says who is calling, and so whose entries of the store are seen. It starts as "local".
	Caller string
	// Claims are those of the caller's token.
	Claims map[string]any
	// ClientInfo and ClientCapabilities are what the client says of itself.
	ClientInfo, ClientCapabilities map[string]any
	// Meta is the _meta of each request.
	Meta map[string]any
	// CanAsk has the kinds of question that the client takes. It starts with all of them.
	CanAsk map[ask.Kind]bool

	// Asked has the questions of each round so far.
	Asked [][]Question
	// Progress, Logs, ChangedLists and UpdatedResources have the notices so far.
	Progress         []Progress
	Logs             []Log
	ChangedLists     []toolbay.List
	UpdatedResources []string

	t        testing.TB
	guest    wit.Guest
	manifest wit.Manifest
	answers  map[string]string

	// mutex guards the notices and the store, which a plugin's goroutines share.
	mutex   sync.Mutex
	entries map[place]entry
	elapsed time.Duration
}

// Progress is one report of progress.
type Progress struct {
	Done, Total float64
	Message     string
}

// Log is one message to the client's log.
type Log struct {
	Level toolbay.Level
	Data  any
}

// New returns a host with an empty store. It fails the test if a definition is wrong.
func New(t testing.TB, plugin *toolbay.Plugin) *Host {
	t.Helper()
	guest := wit.GuestOf(plugin)
	manifest, err := guest.Describe()
	if err != nil {
		t.Fatal(err)
	}
	return &Host{
		Options:            map[string]string{},
		Caller:             "local",
		ClientCapabilities: map[string]any{},
		CanAsk:             map[ask.Kind]bool{ask.KindForm: true, ask.KindURL: true, ask.KindSampling: true, ask.KindRoots: true},
		t:                  t,
		guest:              guest,
		manifest:           manifest,
		answers:            map[string]string{},
		entries:            map[place]entry{},
	}
}

// Context returns a context for calling a function directly, or for reading and filling the store.
// It is that of a task which has all the answers given so far.
func (h *Host) Context() context.Context {
	return call.NewContext(h.t.Context(), &imports{Host: h, given: h.answers, isTask: true})
}

// Advance moves the store's clock on, so that entries and handles expire.
func (h *Host) Advance(by time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.elapsed += by
}

// encode writes a test's own value as JSON.
func (h *Host) encode(value any) string {
	h.t.Helper()
	text, err := shape.Marshal(value, shape.Save)
	if err != nil {
		h.t.Fatal(err)
	}
	return text
}

func parseObject(text string) map[string]any {
	object, _ := shape.Unmarshal[map[string]any](text, shape.Load)
	return object
}
