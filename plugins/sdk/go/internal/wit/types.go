// Package wit holds the records and interfaces of the WIT package toolbay:plugin as plain Go.
//
// It is the line between the SDK and whatever hosts it: the real host, through package component,
// or package toolbaytest. An empty string stands for an absent optional one.
package wit

// Payload is the body of a resource or of a skill's file.
type Payload struct {
	IsBlob bool
	Text   string
	Blob   []byte
}

// Resource is a resource as it is listed or linked to.
type Resource struct {
	URI, Name, Title, Description, MIMEType, Extra string
}

// Contents is a resource as it is read.
type Contents struct {
	URI, MIMEType string
	Payload       Payload
	Extra         string
}

// BlockKind says which fields of a Content are set.
type BlockKind uint8

// The cases of the variant block, in its order.
const (
	TextBlock BlockKind = iota
	ImageBlock
	AudioBlock
	LinkBlock
	EmbeddedBlock
)

// Content is one piece of a tool's result or of a prompt.
type Content struct {
	Kind     BlockKind
	Text     string
	Data     []byte
	MIMEType string
	Link     Resource
	Embedded Contents
	Extra    string
}

// CacheHint says how long a client may keep a result. The zero value is no hint.
type CacheHint struct {
	Milliseconds uint64
	ForEveryone  bool
}

// ToolResult is what a tool returns.
type ToolResult struct {
	Content    []Content
	Structured string
	IsError    bool
	Extra      string
}

// ReadResult is what reading a resource returns.
type ReadResult struct {
	Contents []Contents
	Cache    CacheHint
}

// Message is one message of a prompt.
type Message struct {
	FromAssistant bool
	Content       Content
}

// InputKind is what a client can be asked for.
type InputKind uint8

// The cases of the enum input-kind, in its order.
const (
	Form InputKind = iota
	URL
	Sampling
	Roots
)

// InputRequest is one thing to ask the client.
type InputRequest struct {
	Key    string
	Kind   InputKind
	Params string
}

// ErrorKind is the class of a Failure.
type ErrorKind uint8

// The cases of the enum error-kind, in its order.
const (
	InvalidParams ErrorKind = iota
	NotFound
	Internal
)

// Failure is a protocol error.
type Failure struct {
	Kind    ErrorKind
	Message string
}

// InterruptionKind says which fields of an Interruption are set.
type InterruptionKind uint8

// The cases of the variant interruption, in its order.
const (
	Ask InterruptionKind = iota
	ContinueAsTask
	Fail
)

// Interruption is how a call ends without its result.
type Interruption struct {
	Kind     InterruptionKind
	Requests []InputRequest
	State    string
	Failure  Failure
}
