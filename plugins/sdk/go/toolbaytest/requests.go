package toolbaytest

import (
	"encoding/json"
	"fmt"
	"slices"

	"toolbay"
	"toolbay/internal/wit"
)

// Tool is a tool as it is listed.
type Tool struct {
	Name, Title, Description string
	// OutputSchema is nil if the tool has none.
	InputSchema, OutputSchema json.RawMessage
}

// offer returns the definitions as they are now, with the plugin's changes.
func (h *Host) offer() wit.Offer {
	h.t.Helper()
	// The host asks for them as the caller "local", with nothing of a request.
	defer func(caller string) { h.Caller = caller }(h.Caller)
	h.Caller = "local"
	changes, failed := h.guest.Changes(&imports{Host: h})
	if failed != nil {
		h.t.Fatalf("Dynamic failed: %s", failed.Message)
	}
	fixed, added := h.manifest.Offer, changes.Offer
	return wit.Offer{
		Tools:     shown(fixed.Tools, added.Tools, changes.Hidden, func(t wit.Tool) string { return t.Name }),
		Resources: shown(fixed.Resources, added.Resources, changes.Hidden, func(r wit.Resource) string { return r.URI }),
		Templates: shown(fixed.Templates, added.Templates, changes.Hidden, func(t wit.Template) string { return t.URI }),
		Prompts:   shown(fixed.Prompts, added.Prompts, changes.Hidden, func(p wit.Prompt) string { return p.Name }),
	}
}

func shown[T any](fixed, added []T, hidden []string, key func(T) string) []T {
	return slices.DeleteFunc(slices.Concat(fixed, added), func(one T) bool { return slices.Contains(hidden, key(one)) })
}

// Tools lists the tools.
func (h *Host) Tools() []Tool {
	h.t.Helper()
	return mapAll(h.offer().Tools, func(from wit.Tool) Tool {
		tool := Tool{from.Name, from.Title, from.Description, json.RawMessage(from.InputSchema), nil}
		if from.OutputSchema != "" {
			tool.OutputSchema = json.RawMessage(from.OutputSchema)
		}
		return tool
	})
}

// Call calls a tool with a struct, map or json.RawMessage of arguments, or nil for none. An error
// of the tool's is in the result. A protocol error fails the test; see [Host.TryCall].
func (h *Host) Call(name string, arguments any) Result {
	h.t.Helper()
	result, err := h.TryCall(name, arguments)
	if err != nil {
		h.t.Fatalf("calling %s: %v", name, err)
	}
	return result
}

// TryCall is like [Host.Call], and returns a protocol error.
func (h *Host) TryCall(name string, arguments any) (Result, error) {
	h.t.Helper()
	tools := h.offer().Tools
	at := slices.IndexFunc(tools, func(tool wit.Tool) bool { return tool.Name == name })
	if at < 0 {
		return Result{}, fmt.Errorf("%w: there is no tool %q", ErrInvalidParams, name)
	}
	encoded := "{}"
	if arguments != nil {
		encoded = h.encode(arguments)
	}
	isTask := toolbay.Task(tools[at].Task) != toolbay.TaskNever
	result, err := play(h, isTask, func(host wit.Host) (wit.ToolResult, *wit.Interruption) {
		return h.guest.Call(host, name, encoded)
	})
	return fromToolResult(result), err
}

// Resources lists the resources, with those that templates list.
func (h *Host) Resources() ([]toolbay.Resource, error) {
	h.t.Helper()
	offer := h.offer()
	all := offer.Resources
	for _, template := range offer.Templates {
		listed, failed := h.guest.Enumerate(&imports{Host: h}, template.URI)
		if failed != nil {
			return nil, toError(failed)
		}
		all = append(all, listed...)
	}
	return mapAll(all, fromResource), nil
}

// Read reads a resource, or a URI that matches a template.
func (h *Host) Read(uri string) ([]toolbay.Contents, error) {
	h.t.Helper()
	template, variables, found := route(h.offer(), uri)
	if !found {
		return nil, fmt.Errorf("%w: no resource or template matches %q", ErrNotFound, uri)
	}
	result, err := play(h, false, func(host wit.Host) (wit.ReadResult, *wit.Interruption) {
		return h.guest.Read(host, uri, template, h.encode(variables))
	})
	return fromReadResult(result), err
}

// route prefers a resource to a template.
func route(offer wit.Offer, uri string) (template string, variables map[string]any, found bool) {
	if slices.ContainsFunc(offer.Resources, func(resource wit.Resource) bool { return resource.URI == uri }) {
		return "", nil, true
	}
	for _, template := range offer.Templates {
		if variables, ok := match(template.URI, uri); ok {
			return template.URI, variables, true
		}
	}
	return "", nil, false
}

// Prompt fills in a prompt.
func (h *Host) Prompt(name string, arguments map[string]string) ([]toolbay.Message, error) {
	h.t.Helper()
	prompts := h.offer().Prompts
	at := slices.IndexFunc(prompts, func(prompt wit.Prompt) bool { return prompt.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("%w: there is no prompt %q", ErrInvalidParams, name)
	}
	if err := checkArguments(prompts[at].Arguments, arguments); err != nil {
		return nil, err
	}
	messages, err := play(h, false, func(host wit.Host) ([]wit.Message, *wit.Interruption) {
		return h.guest.Prompt(host, name, h.encode(arguments))
	})
	return mapAll(messages, fromMessage), err
}

func checkArguments(listed []wit.PromptArgument, given map[string]string) error {
	for _, argument := range listed {
		if _, isGiven := given[argument.Name]; argument.Required && !isGiven {
			return fmt.Errorf("%w: the argument %q is required", ErrInvalidParams, argument.Name)
		}
	}
	for name := range given {
		if !slices.ContainsFunc(listed, func(argument wit.PromptArgument) bool { return argument.Name == name }) {
			return fmt.Errorf("%w: there is no argument %q", ErrInvalidParams, name)
		}
	}
	return nil
}

// Complete completes an argument of a prompt, by its name, or of a template, by its URI template.
func (h *Host) Complete(target, argument, typed string, others map[string]string) ([]string, error) {
	h.t.Helper()
	values, failed := h.guest.Complete(&imports{Host: h}, wit.Completion{
		OfTemplate: slices.ContainsFunc(h.offer().Templates, func(template wit.Template) bool { return template.URI == target }),
		Target:     target,
		Argument:   argument,
		Typed:      typed,
		Others:     h.encode(others),
	})
	return values, toError(failed)
}
