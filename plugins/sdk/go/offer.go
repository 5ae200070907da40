package toolbay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"toolbay/internal/wit"
)

// The nouns of definitions. Each has names of its own.
const (
	toolNoun     = "tool"
	resourceNoun = "resource"
	templateNoun = "template"
	promptNoun   = "prompt"
)

// entry is one definition with its function. Nothing is derived from the function's types until it is
// described or called, since every new instance adds all entries again.
type entry struct {
	noun string
	// key is the name, URI or URI template.
	key string
	// place is the file and line that added it, where that is known.
	place    string
	describe func(into *wit.Offer) error

	// Which of these are set follows from the noun.
	call       func(ctx context.Context, arguments string) (wit.ToolResult, error)
	read       func(ctx context.Context, uri, variables string) (wit.ReadResult, error)
	list       func(ctx context.Context) ([]Resource, error)
	prompt     func(ctx context.Context, arguments string) ([]wit.Message, error)
	completers map[string]Completer
}

type offer struct {
	entries []*entry
}

// add is called by the exported functions, so the author's code is two frames up.
func (o *offer) add(added *entry) {
	// A component would pay for this on each call, and `toolbay build` checks natively first.
	if runtime.GOOS != "wasip1" {
		if _, file, line, ok := runtime.Caller(2); ok {
			project, _ := os.Getwd()
			added.place = fmt.Sprintf("%s:%d: ", strings.TrimPrefix(file, filepath.ToSlash(project)+"/"), line)
		}
	}
	o.entries = append(o.entries, added)
}

func (o *offer) find(noun, key string) *entry {
	for _, known := range o.entries {
		if known.noun == noun && known.key == key {
			return known
		}
	}
	return nil
}

// describe reports every wrong definition at once. Those of fixed may not be added again.
func (o *offer) describe(fixed *offer) (wit.Offer, error) {
	var described wit.Offer
	var faults []error
	for _, one := range o.entries {
		var err error
		switch {
		case one.key == "" && (one.noun == toolNoun || one.noun == promptNoun):
			err = errors.New("it has no Name")
		case one.key == "":
			err = errors.New("it has no URI")
		case o.find(one.noun, one.key) != one || fixed.find(one.noun, one.key) != nil:
			err = errors.New("it is added twice")
		default:
			err = one.describe(&described)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%sthe %s %q: %w", one.place, one.noun, one.key, err))
		}
	}
	return described, errors.Join(faults...)
}

var errNoFunction = errors.New("its function is nil")
