package wit

// Tool is the definition of a tool.
type Tool struct {
	Name, Title, Description  string
	InputSchema, OutputSchema string
	Task                      uint8
	Extra                     string
}

// Template is a family of resources. Its URI is the URI template.
type Template struct {
	Resource
	Listable bool
}

// PromptArgument is one argument of a prompt.
type PromptArgument struct {
	Name, Description string
	Required          bool
	Extra             string
}

// Prompt is the definition of a prompt.
type Prompt struct {
	Name, Title, Description string
	Arguments                []PromptArgument
	Extra                    string
}

// SkillFile is one file of a skill.
type SkillFile struct {
	Path    string
	Payload Payload
}

// Offer is everything that a plugin offers.
type Offer struct {
	Tools     []Tool
	Resources []Resource
	Templates []Template
	Prompts   []Prompt
	Skills    [][]SkillFile
}

// Option is a value that the operator sets.
type Option struct {
	Name, Description, Default string
	Required                   bool
}

// AccessKind is what an AccessRequest asks for.
type AccessKind uint8

// The cases of the variant access, in its order.
const (
	Read AccessKind = iota
	Write
	Net
	Env
	Secret
	Allow
)

// AccessRequest asks for something that only the operator can grant.
type AccessRequest struct {
	Kind AccessKind
	// Subject is the folder, origin, variable or feature.
	Subject string
	// Header and Prefix belong to a Secret.
	Header, Prefix string
	Reason         string
}

// Manifest is all that the host learns about a plugin.
type Manifest struct {
	Version, Instructions string
	Offer                 Offer
	Options               []Option
	Requests              []AccessRequest
	ListCache             CacheHint
	Extra                 string
}

// Changes says how the current definitions differ from the manifest's.
type Changes struct {
	Offer  Offer
	Hidden []string
}
