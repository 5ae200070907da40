package toolbay

import (
	"maps"
	"time"

	"toolbay/internal/shape"
)

// Icon is a picture that a client may show for a definition.
type Icon struct {
	// Source is an https: or data: URI.
	Source   string `json:"src"`
	MIMEType string `json:"mimeType,omitempty"`
	// Sizes are such as "48x48", or "any".
	Sizes []string `json:"sizes,omitempty"`
	// Theme is "light" or "dark", for an icon that suits only that background.
	Theme string `json:"theme,omitempty" enum:"light,dark"`
}

// Role is a side of the conversation.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Annotations tell a client how to use content or a resource. What is zero is not sent.
type Annotations struct {
	// Audience says who it is for.
	Audience []Role `json:"audience,omitempty" enum:"user,assistant"`
	// Priority says how much it matters, up to 1.
	Priority     float64   `json:"priority,omitempty" min:"0" max:"1"`
	LastModified time.Time `json:"lastModified,omitzero"`
}

// extra has the members that a record of the WIT carries as JSON.
type extra struct {
	icons       []Icon
	annotations Annotations
	hints       map[string]bool
	meta        map[string]any
}

func (e extra) encode() (string, error) {
	members := map[string]any{}
	if len(e.icons) > 0 {
		members["icons"] = e.icons
	}
	if a := e.annotations; len(a.Audience) > 0 || a.Priority != 0 || !a.LastModified.IsZero() {
		members["annotations"] = a
	}
	if len(e.hints) > 0 {
		members["annotations"] = e.hints
	}
	if len(e.meta) > 0 {
		members["_meta"] = e.meta
	}
	if len(members) == 0 {
		return "", nil
	}
	return shape.Marshal(members, shape.Output)
}

// merged returns the members of both, and changes neither. Those of over win.
func merged(under, over map[string]any) map[string]any {
	if len(under) == 0 {
		return over
	}
	both := maps.Clone(under)
	maps.Copy(both, over)
	return both
}

// withUI adds a setting of MCP Apps to a _meta, beside any that the author put there.
func withUI(meta map[string]any, name string, value any) map[string]any {
	ui, _ := meta["ui"].(map[string]any)
	return merged(meta, map[string]any{"ui": merged(ui, map[string]any{name: value})})
}
