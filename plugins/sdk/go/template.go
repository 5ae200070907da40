package toolbay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"toolbay/internal/shape"
	"toolbay/internal/uritemplate"
	"toolbay/internal/wit"
)

// Template is the definition of a family of resources. Most of its fields are those of a [Resource].
type Template struct {
	// URI is an RFC 6570 template, such as "notes://{folder}/{+path}{?lines}".
	URI         string
	Name        string
	Title       string
	Description string
	MIMEType    string
	App         *App
	Icons       []Icon
	Annotations Annotations
	Meta        map[string]any
	// List returns the resources to list. Without it, only the template is listed.
	List func(ctx context.Context) ([]Resource, error)
	// Complete has a completer for any of the variables, by name.
	Complete map[string]Completer
}

// AddTemplate makes a function serve every URI that matches a template.
//
// In is a struct with a field for each variable, which is a slice for one that is exploded as in
// {/parts*}. Out is as for [AddResource].
func AddTemplate[In, Out any](to Registry, template Template, function func(context.Context, In) (Out, error)) {
	arguments := argumentsOf[In]()
	to.add(&entry{
		noun:       templateNoun,
		key:        template.URI,
		list:       template.List,
		completers: template.Complete,
		describe: func(into *wit.Offer) error {
			if function == nil {
				return errNoFunction
			}
			definition, err := template.resource().toDefinition()
			into.Templates = append(into.Templates, wit.Template{Resource: definition, Listable: template.List != nil})
			return errors.Join(err, template.checkVariables(arguments), checkContentsType[Out]())
		},
		read: func(ctx context.Context, uri, variables string) (wit.ReadResult, error) {
			var in In
			if err := arguments.decode(variables, &in, (*shape.Shape).DecodeTexts); err != nil {
				return wit.ReadResult{}, err
			}
			out, err := function(ctx, in)
			if err != nil {
				return wit.ReadResult{}, err
			}
			result, err := template.resource().readResult(uri, out)
			return result, invalidResult(err)
		},
	})
}

func (t Template) resource() Resource {
	return Resource{
		URI:         t.URI,
		Name:        t.Name,
		Title:       t.Title,
		Description: t.Description,
		MIMEType:    t.MIMEType,
		App:         t.App,
		Icons:       t.Icons,
		Annotations: t.Annotations,
		Meta:        t.Meta,
	}
}

// checkVariables refuses a template that would be listed and could never be read.
func (t Template) checkVariables(arguments *arguments) error {
	in, err := arguments.shape()
	if err != nil {
		return err
	}
	parts, err := uritemplate.Parse(t.URI)
	if err != nil {
		return err
	}
	var names []string
	for _, part := range parts {
		for _, variable := range part.Variables {
			if err := checkVariable(variable, in.Base().Member(variable.Name)); err != nil {
				return err
			}
			names = append(names, variable.Name)
		}
	}
	if len(names) == 0 {
		return errors.New("its URI has no variable; add it with AddResource")
	}
	for _, field := range in.Base().Fields {
		if field.Required() && !slices.Contains(names, field.Name) {
			return fmt.Errorf("its function needs %q, and the URI has no {%[1]s}", field.Name)
		}
	}
	return checkCompleters(t.Complete, names)
}

func checkVariable(variable uritemplate.Variable, member *shape.Shape) error {
	name := variable.Name
	if member == nil {
		return fmt.Errorf("its function has no field for {%s}; tag one with `json:\"%[1]s\"`", name)
	}
	switch member = member.Base(); {
	case member.IsFree():
		return nil
	case variable.Exploded && member.Kind != shape.List:
		return fmt.Errorf("{%s*} gives a list, which a %s cannot take; write {+%[1]s} for a path with its slashes", name, member.Type)
	case !variable.Exploded && member.Kind == shape.List:
		return fmt.Errorf("{%s} gives one value, which a %s cannot take; write {%[1]s*} for a list", name, member.Type)
	case variable.Exploded:
		member = member.Elem.Base()
	}
	if !member.IsScalar() && !member.IsFree() {
		return fmt.Errorf("{%s} gives text, which a %s cannot take", name, member.Type)
	}
	return nil
}
