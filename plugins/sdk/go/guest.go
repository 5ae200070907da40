package toolbay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"toolbay/internal/call"
	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// guest routes the exports to the author's functions.
type guest struct {
	plugin *Plugin
}

func init() {
	wit.GuestOf = func(plugin any) wit.Guest { return guest{plugin.(*Plugin)} }
}

// run is one round. It returns what the round waits for, if its function failed for want of that.
func run[T any](host wit.Host, function func(context.Context) (T, error)) (value T, pause *wit.Interruption, err error) {
	ctx, cancel := context.WithCancel(call.NewContext(context.Background(), host))
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("the plugin panicked: %v", cause)
		}
	}()
	if value, err = function(ctx); err != nil {
		// A nil pointer within the error panics here, where that is still caught.
		_ = err.Error()
		err = call.Explain(err)
		pause = call.From(ctx).Pause()
	}
	return value, pause, err
}

// runAsking is for resources and prompts, which may ask but cannot become tasks.
func runAsking[T any](host wit.Host, function func(context.Context) (T, error)) (T, *wit.Interruption) {
	value, pause, err := run(host, function)
	if pause != nil && pause.Kind == wit.ContinueAsTask {
		return value, fail(errors.New("only a tool can continue as a task"))
	}
	if pause == nil && err != nil {
		return value, fail(err)
	}
	return value, pause
}

// runPlain is for the functions that can do neither.
func runPlain[T any](host wit.Host, function func(context.Context) (T, error)) (T, *wit.Failure) {
	value, pause, err := run(host, function)
	if pause != nil {
		err = errors.New("only tools, resources and prompts can wait for the client")
	}
	return value, toFailure(err)
}

func fail(err error) *wit.Interruption {
	return &wit.Interruption{Kind: wit.Fail, Failure: *toFailure(err)}
}

func (g guest) changes(ctx context.Context) (*Changes, error) {
	changes := &Changes{}
	if g.plugin.Dynamic == nil {
		return changes, nil
	}
	return changes, g.plugin.Dynamic(ctx, changes)
}

func (g guest) find(ctx context.Context, noun, key string) (*entry, error) {
	if found := g.plugin.find(noun, key); found != nil {
		return found, nil
	}
	changes, err := g.changes(ctx)
	if err != nil {
		return nil, err
	}
	if found := changes.find(noun, key); found != nil {
		return found, nil
	}
	return nil, NotFound("there is no %s %q", noun, key)
}

func (g guest) Call(host wit.Host, name, arguments string) (wit.ToolResult, *wit.Interruption) {
	result, pause, err := run(host, func(ctx context.Context) (wit.ToolResult, error) {
		tool, err := g.find(ctx, toolNoun, name)
		if err != nil {
			return wit.ToolResult{}, err
		}
		return tool.call(ctx, arguments)
	})
	switch {
	case pause != nil || err == nil:
		return result, pause
	case isProtocolError(err):
		return result, fail(err)
	}
	return wit.ToolResult{Content: []wit.Content{{Kind: wit.TextBlock, Text: err.Error()}}, IsError: true}, nil
}

func (g guest) Read(host wit.Host, uri, template, variables string) (wit.ReadResult, *wit.Interruption) {
	noun, key := resourceNoun, uri
	if template != "" {
		noun, key = templateNoun, template
	}
	return runAsking(host, func(ctx context.Context) (wit.ReadResult, error) {
		resource, err := g.find(ctx, noun, key)
		if err != nil {
			return wit.ReadResult{}, err
		}
		return resource.read(ctx, uri, variables)
	})
}

func (g guest) Enumerate(host wit.Host, template string) ([]wit.Resource, *wit.Failure) {
	return runPlain(host, func(ctx context.Context) ([]wit.Resource, error) {
		found, err := g.find(ctx, templateNoun, template)
		if err != nil || found.list == nil {
			return nil, err
		}
		listed, err := found.list(ctx)
		if err != nil {
			return nil, err
		}
		definitions, err := convertAll(listed, Resource.toDefinition)
		return definitions, invalidResult(err)
	})
}

func (g guest) Prompt(host wit.Host, name, arguments string) ([]wit.Message, *wit.Interruption) {
	return runAsking(host, func(ctx context.Context) ([]wit.Message, error) {
		prompt, err := g.find(ctx, promptNoun, name)
		if err != nil {
			return nil, err
		}
		return prompt.prompt(ctx, arguments)
	})
}

func (g guest) Complete(host wit.Host, completion wit.Completion) ([]string, *wit.Failure) {
	noun := promptNoun
	if completion.OfTemplate {
		noun = templateNoun
	}
	return runPlain(host, func(ctx context.Context) ([]string, error) {
		target, err := g.find(ctx, noun, completion.Target)
		if err != nil || target.completers[completion.Argument] == nil {
			return nil, err
		}
		others, err := shape.Unmarshal[map[string]string](completion.Others, shape.Load)
		if err != nil {
			return nil, InvalidParams("Invalid arguments: %w", err)
		}
		return target.completers[completion.Argument](ctx, completion.Typed, others)
	})
}

func (g guest) Changes(host wit.Host) (wit.Changes, *wit.Failure) {
	return runPlain(host, func(ctx context.Context) (wit.Changes, error) {
		changes, err := g.changes(ctx)
		if err != nil {
			return wit.Changes{}, err
		}
		added, err := changes.describe(&g.plugin.offer)
		return wit.Changes{Offer: added, Hidden: changes.hidden}, err
	})
}
