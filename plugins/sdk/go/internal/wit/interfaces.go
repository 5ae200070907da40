package wit

import "time"

// Guest is a plugin's exports. Arguments and variables are JSON objects.
type Guest interface {
	// Describe fails if a definition is wrong.
	Describe() (Manifest, error)
	Call(host Host, name, arguments string) (ToolResult, *Interruption)
	Read(host Host, uri, template, variables string) (ReadResult, *Interruption)
	Enumerate(host Host, template string) ([]Resource, *Failure)
	Prompt(host Host, name, arguments string) ([]Message, *Interruption)
	Complete(host Host, completion Completion) ([]string, *Failure)
	Changes(host Host) (Changes, *Failure)
}

// GuestOf returns the exports of a *toolbay.Plugin. Package toolbay sets it, so that package
// toolbaytest can reach them while they stay out of the public API.
var GuestOf func(plugin any) Guest

// Completion is a request to complete an argument of a prompt or a template.
type Completion struct {
	OfTemplate                      bool
	Target, Argument, Typed, Others string
}

// Host is a plugin's imports: the interfaces context, notify and store.
type Host interface {
	ClientInfo() string
	ClientCapabilities() string
	CanAsk(kind InputKind) bool
	Caller() string
	Claims() string
	Option(name string) (string, bool)
	Answer(key string) string
	State() string
	Meta() string
	InTask() bool

	// Progress takes 0 for an unknown total.
	Progress(done, total float64, message string)
	Log(level uint8, data string)
	ListChanged(kind uint8)
	ResourceUpdated(uri string)

	// In the store, a nil value stands for no entry, and a lifetime of 0 for no expiry.
	Get(scope Scope, key string) ([]byte, error)
	Set(scope Scope, key string, value []byte, lifetime uint64) error
	Delete(scope Scope, key string) error
	Swap(scope Scope, key string, expected, value []byte, lifetime uint64) (bool, error)
	Keys(scope Scope, prefix string, after *string) ([]string, error)
}

// Scope says whose entries an operation on the store sees.
type Scope uint8

// The cases of the enum scope, in its order.
const (
	PluginScope Scope = iota
	CallerScope
)

// StoreErrorKind says why an operation on the store failed.
type StoreErrorKind uint8

// The cases of the variant store-error, in its order.
const (
	Full StoreErrorKind = iota
	Invalid
	Unavailable
)

// StoreError is the error of every operation on the store.
type StoreError struct {
	Kind    StoreErrorKind
	Message string
}

func (e *StoreError) Error() string { return e.Message }

// Is matches errors of one kind, whatever their messages.
func (e *StoreError) Is(target error) bool {
	other, ok := target.(*StoreError)
	return ok && other.Kind == e.Kind
}

// Milliseconds rounds up, so that a short time does not become none.
func Milliseconds(duration time.Duration) uint64 {
	if duration <= 0 {
		return 0
	}
	return uint64((duration-1)/time.Millisecond) + 1
}
