package toolbay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Prompt is the definition of a prompt.
type Prompt struct {
	Name string
	// Title is a name for people.
	Title string
	// Description says what the prompt is for.
	Description string
	Icons       []Icon
	Meta        map[string]any
	// Arguments are for a function that takes a map. Those of a struct follow from its fields.
	Arguments []PromptArgument
	// Complete has a completer for any of the arguments, by name.
	Complete map[string]Completer
}

// PromptArgument is one argument of a prompt.
type PromptArgument struct {
	Name        string
	Title       string
	Description string
	Required    bool
}

// Message is one message of a prompt.
type Message struct {
	// Role says who speaks. It is [User] unless it is given.
	Role    Role
	Content Content
}

// Completer suggests values for an argument, best first, from what the user has typed and the other
// arguments that they have chosen. The host sends the first 100.
type Completer func(ctx context.Context, typed string, others map[string]string) ([]string, error)

// AddPrompt makes a function a prompt.
//
// In is a struct of the arguments. They arrive as text, which is read as JSON for a field that is
// no string. A string that the function returns is one message from the user.
func AddPrompt[In any, Out string | Message | []Message](
	to Registry, prompt Prompt, function func(context.Context, In) (Out, error),
) {
	arguments := argumentsOf[In]()
	to.add(&entry{
		noun:       promptNoun,
		key:        prompt.Name,
		completers: prompt.Complete,
		describe: func(into *wit.Offer) error {
			if function == nil {
				return errNoFunction
			}
			definition, err := prompt.toDefinition(arguments)
			into.Prompts = append(into.Prompts, definition)
			return err
		},
		prompt: func(ctx context.Context, given string) ([]wit.Message, error) {
			var in In
			if err := arguments.decode(given, &in, (*shape.Shape).DecodeTexts); err != nil {
				return nil, err
			}
			out, err := function(ctx, in)
			if err != nil {
				return nil, err
			}
			messages, err := convertAll(asMessages(out), Message.convert)
			return messages, invalidResult(err)
		},
	})
}

func asMessages(out any) []Message {
	switch out := out.(type) {
	case string:
		return []Message{{Content: Text{Text: out}}}
	case Message:
		return []Message{out}
	}
	return out.([]Message)
}

func (m Message) convert() (wit.Message, error) {
	if m.Role != "" && m.Role != User && m.Role != Assistant {
		return wit.Message{}, fmt.Errorf("the role %q is neither user nor assistant", m.Role)
	}
	content, err := convertContent(m.Content)
	return wit.Message{FromAssistant: m.Role == Assistant, Content: content}, err
}

func (p Prompt) toDefinition(arguments *arguments) (wit.Prompt, error) {
	definition := wit.Prompt{Name: p.Name, Title: p.Title, Description: p.Description}
	in, err := arguments.shape()
	if err != nil {
		return definition, err
	}
	if in.Base().Kind == shape.Struct && len(p.Arguments) > 0 {
		return definition, errors.New("it has Arguments, though they follow from the struct that its function takes")
	}
	listed := p.Arguments
	for _, field := range in.Base().Fields {
		listed = append(listed, PromptArgument{field.Name, field.Title, field.Description, field.Required()})
	}
	if definition.Arguments, err = convertAll(listed, PromptArgument.convert); err != nil {
		return definition, err
	}
	var names []string
	for _, argument := range listed {
		names = append(names, argument.Name)
	}
	definition.Extra, err = extra{icons: p.Icons, meta: p.Meta}.encode()
	return definition, errors.Join(err, checkCompleters(p.Complete, names))
}

func (a PromptArgument) convert() (argument wit.PromptArgument, err error) {
	argument = wit.PromptArgument{Name: a.Name, Description: a.Description, Required: a.Required}
	if a.Title != "" {
		argument.Extra, err = shape.Marshal(map[string]string{"title": a.Title}, shape.Output)
	}
	return argument, err
}

func checkCompleters(completers map[string]Completer, names []string) error {
	for _, name := range slices.Sorted(maps.Keys(completers)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("it has a completer for %q, which is not among %q", name, names)
		}
	}
	return nil
}
