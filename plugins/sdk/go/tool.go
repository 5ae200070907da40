package toolbay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Tool is the definition of a tool.
type Tool struct {
	// Name suits every client if it has up to 40 letters, digits, _ and -.
	Name string
	// Title is a name for people.
	Title string
	// Description says what the tool does, for the model.
	Description string
	Hints       Hints
	Task        Task
	// App is the ui:// resource that shows the results, as an MCP App.
	App   string
	Icons []Icon
	Meta  map[string]any
	// InputSchema and OutputSchema, if given, are listed in place of the derived schemas.
	InputSchema  json.RawMessage
	OutputSchema json.RawMessage
}

// Hints tell a client how a tool behaves. Combine them with |. Clients assume the worst of what is
// not said: that a tool is destructive, and deals with the outside world.
type Hints uint

// The hints.
const (
	// ReadOnly says that the tool leaves everything as it was.
	ReadOnly Hints = 1 << iota
	// Destructive says that it may delete or overwrite.
	Destructive
	// NonDestructive says that it only adds.
	NonDestructive
	// Idempotent says that a second call with the same arguments changes nothing more.
	Idempotent
	// OpenWorld says that it deals with the outside world.
	OpenWorld
	// ClosedWorld says that it does not.
	ClosedWorld
)

func (h Hints) annotations() (map[string]bool, error) {
	if h&Destructive != 0 && h&(ReadOnly|NonDestructive) != 0 || h&OpenWorld != 0 && h&ClosedWorld != 0 {
		return nil, errors.New("its Hints contradict each other")
	}
	annotations := map[string]bool{}
	set := func(hint Hints, name string, value bool) {
		if h&hint != 0 {
			annotations[name] = value
		}
	}
	set(ReadOnly, "readOnlyHint", true)
	set(Destructive, "destructiveHint", true)
	set(NonDestructive, "destructiveHint", false)
	set(Idempotent, "idempotentHint", true)
	set(OpenWorld, "openWorldHint", true)
	set(ClosedWorld, "openWorldHint", false)
	return annotations, nil
}

// Task says whether a call of a tool becomes a task, which may run for long.
type Task uint8

// The kinds of support for tasks.
const (
	// TaskNever says that it does not, unless the tool calls [ContinueAsTask].
	TaskNever Task = iota
	// TaskOptional says that it does where the client has tasks.
	TaskOptional
	// TaskAlways says that it does, and that a client without tasks is refused.
	TaskAlways
)

// AddTool makes a function a tool.
//
// In is a struct of the arguments, struct{} if there are none, or a map. Out decides the result:
//
//   - A string, number or boolean is text, and struct{} is nothing.
//   - A [Content], []Content or [Result] is itself.
//   - A struct or map is structured content, with an output schema.
//   - Anything else, such as a slice, is that too, under the member "result".
//   - With any, the value decides, and there is no output schema.
//
// The model reads the message of an error. A panic is an error too, and its stack goes to the log.
func AddTool[In, Out any](to Registry, tool Tool, function func(context.Context, In) (Out, error)) {
	arguments, results := argumentsOf[In](), resultsOf[Out]()
	to.add(&entry{
		noun: toolNoun,
		key:  tool.Name,
		describe: func(into *wit.Offer) error {
			if function == nil {
				return errNoFunction
			}
			definition, err := tool.toDefinition(arguments, results)
			into.Tools = append(into.Tools, definition)
			return err
		},
		call: func(ctx context.Context, given string) (wit.ToolResult, error) {
			var in In
			if err := arguments.decode(given, &in, (*shape.Shape).Decode); err != nil {
				return wit.ToolResult{}, err
			}
			out, err := function(ctx, in)
			if err != nil {
				return wit.ToolResult{}, err
			}
			result, err := results.convert(&out)
			return result, invalidResult(err)
		},
	})
}

func (t Tool) toDefinition(arguments *arguments, results *results) (wit.Tool, error) {
	definition := wit.Tool{Name: t.Name, Title: t.Title, Description: t.Description, Task: uint8(t.Task)}
	if t.Task > TaskAlways {
		return definition, errors.New("its Task is none of TaskNever, TaskOptional and TaskAlways")
	}
	in, err := arguments.shape()
	if err != nil {
		return definition, err
	}
	if definition.InputSchema, err = in.Schema(); err != nil {
		return definition, err
	}
	if definition.OutputSchema, err = results.schema(); err != nil {
		return definition, err
	}
	if err := replaceSchema(&definition.InputSchema, t.InputSchema); err != nil {
		return definition, fmt.Errorf("its InputSchema %w", err)
	}
	if err := replaceSchema(&definition.OutputSchema, t.OutputSchema); err != nil {
		return definition, fmt.Errorf("its OutputSchema %w", err)
	}

	hints, err := t.Hints.annotations()
	if err != nil {
		return definition, err
	}
	if t.App != "" {
		t.Meta = withUI(t.Meta, "resourceUri", t.App)
	}
	definition.Extra, err = extra{icons: t.Icons, hints: hints, meta: t.Meta}.encode()
	return definition, err
}

func replaceSchema(derived *string, own json.RawMessage) error {
	if own == nil {
		return nil
	}
	if _, err := shape.Parse(string(own)); err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	*derived = string(own)
	return nil
}
