package toolbay

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Resource is a resource as it is listed or linked to.
type Resource struct {
	URI string
	// Name is a name for programs. It is the URI unless it is given.
	Name string
	// Title is a name for people.
	Title string
	// Description says what the resource holds, for the model.
	Description string
	MIMEType    string
	// App makes a ui:// resource the page of an MCP App.
	App         *App
	Icons       []Icon
	Annotations Annotations
	Meta        map[string]any
}

// App holds the settings of an MCP App's page. The host keeps only origins that the plugin is granted.
type App struct {
	// Connect lists the origins that the page's scripts may send requests to.
	Connect []string `json:"connectDomains,omitempty"`
	// Load lists the origins of its scripts, styles, images and fonts.
	Load []string `json:"resourceDomains,omitempty"`
}

// AddResource makes a function a resource.
//
// Out is a string, a []byte, a [Contents] or a []Contents. Anything else is sent as JSON text.
func AddResource[Out any](to Registry, resource Resource, function func(context.Context) (Out, error)) {
	to.add(&entry{
		noun: resourceNoun,
		key:  resource.URI,
		describe: func(into *wit.Offer) error {
			if function == nil {
				return errNoFunction
			}
			if strings.Contains(resource.URI, "{") {
				return errors.New("its URI has a variable; add it with AddTemplate")
			}
			definition, err := resource.toDefinition()
			into.Resources = append(into.Resources, definition)
			return errors.Join(err, checkContentsType[Out]())
		},
		read: func(ctx context.Context, uri, _ string) (wit.ReadResult, error) {
			out, err := function(ctx)
			if err != nil {
				return wit.ReadResult{}, err
			}
			result, err := resource.readResult(uri, out)
			return result, invalidResult(err)
		},
	})
}

// withApp spells the App out as a type and a _meta.
func (r Resource) withApp() Resource {
	if r.App != nil {
		r.MIMEType = cmp.Or(r.MIMEType, "text/html;profile=mcp-app")
		r.Meta = withUI(r.Meta, "csp", r.App)
	}
	return r
}

func (r Resource) toDefinition() (wit.Resource, error) {
	if r.URI == "" {
		return wit.Resource{}, errors.New("a Resource needs a URI")
	}
	r = r.withApp()
	encoded, err := extra{icons: r.Icons, annotations: r.Annotations, meta: r.Meta}.encode()
	return wit.Resource{
		URI:         r.URI,
		Name:        cmp.Or(r.Name, r.URI),
		Title:       r.Title,
		Description: r.Description,
		MIMEType:    r.MIMEType,
		Extra:       encoded,
	}, errors.Join(err, checkText(r.URI))
}

// asContents takes the types that say themselves what a resource holds.
func asContents(out any) ([]Contents, bool) {
	switch out := out.(type) {
	case string:
		return []Contents{{Text: out}}, true
	case []byte:
		if out == nil {
			out = []byte{}
		}
		return []Contents{{Blob: out}}, true
	case Contents:
		return []Contents{out}, true
	case []Contents:
		return out, true
	}
	return nil, false
}

func checkContentsType[Out any]() error {
	var zero Out
	if _, ok := asContents(zero); ok {
		return nil
	}
	if _, ok := any(zero).(Content); ok {
		return errors.New("its function must return a string, a []byte, a toolbay.Contents or data for JSON")
	}
	_, err := shape.For[Out](shape.Output)
	return err
}

func (r Resource) readResult(uri string, out any) (result wit.ReadResult, err error) {
	r = r.withApp()
	all, ok := asContents(out)
	if !ok {
		text, err := shape.Marshal(out, shape.Output)
		if err != nil {
			return result, err
		}
		all = []Contents{{Text: text, MIMEType: cmp.Or(r.MIMEType, "application/json")}}
	}
	result.Cache = cacheHint(all)
	result.Contents, err = convertAll(all, func(contents Contents) (wit.Contents, error) {
		contents.URI = cmp.Or(contents.URI, uri)
		contents.MIMEType = cmp.Or(contents.MIMEType, r.MIMEType)
		// Clients read an App's settings from the contents.
		contents.Meta = merged(r.Meta, contents.Meta)
		return contents.toContents()
	})
	return result, err
}

// cacheHint allows only what all the contents allow.
func cacheHint(all []Contents) wit.CacheHint {
	if len(all) == 0 {
		return wit.CacheHint{}
	}
	shortest, forEveryone := all[0].Cache, true
	for _, contents := range all {
		shortest = min(shortest, contents.Cache)
		forEveryone = forEveryone && contents.CacheForEveryone
	}
	return wit.CacheHint{Milliseconds: wit.Milliseconds(shortest), ForEveryone: forEveryone}
}
