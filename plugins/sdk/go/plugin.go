package toolbay

import (
	"context"
	"io/fs"
	"time"
)

// Plugin is all that a plugin offers and asks for. Its zero value is an empty plugin.
type Plugin struct {
	// Version is the plugin's own version.
	Version string
	// Instructions tell the model how to use the plugin.
	Instructions string
	// ListCache lets clients keep the definitions for so long, which may hide a reload from them.
	ListCache time.Duration
	// TempDir gives each instance a private, empty /tmp, as os.CreateTemp needs.
	TempDir bool
	// Dynamic adds and hides definitions while the plugin runs. It needs [FeatureDynamic].
	//
	// The host calls it when the plugin loads and after each [ListChanged], as the caller "local",
	// and every client sees the outcome. It also runs to find the function for a call of something
	// that it added, so it must not depend on who is calling.
	Dynamic func(ctx context.Context, changes *Changes) error

	offer
	options  []Option
	requests []request
	skills   []fs.FS
}

// Changes says how a plugin's definitions now differ from those that it was built with.
// It takes only names and URIs that the plugin does not have already.
type Changes struct {
	offer
	hidden []string
}

// Hide withdraws the definitions with these names, URIs or URI templates.
func (c *Changes) Hide(names ...string) {
	c.hidden = append(c.hidden, names...)
}

// Registry is what definitions are added to: a *[Plugin] or a *[Changes].
type Registry interface {
	add(*entry)
}

// Option is a value that the operator sets, and [GetOption] reads.
type Option struct {
	// Name is its key under options in the settings.
	Name string
	// Description says what to give, for the operator.
	Description string
	// Default is its value when the operator gives none.
	Default string
	// Required makes the host refuse every call while it has no value.
	Required bool
}

// AddOption declares an option.
func (p *Plugin) AddOption(option Option) {
	p.options = append(p.options, option)
}

// AddSkills ships each folder that has a SKILL.md, with all the files below it. The files usually
// come from an embed.FS.
func (p *Plugin) AddSkills(files fs.FS) {
	p.skills = append(p.skills, files)
}
