// The table of values that every SDK must carry, and the ordinary Go that must work in a component.
package main

import (
	"context"
	"strconv"
	"time"

	"toolbay"
)

func tool[In, Out any](p *toolbay.Plugin, name, description string, function func(context.Context, In) (Out, error)) {
	toolbay.AddTool(p, toolbay.Tool{Name: name, Description: description, Hints: toolbay.ReadOnly}, function)
}

func main() {
	p := &toolbay.Plugin{Version: "1.0.0", TempDir: true}
	p.RequestReveal("SIGNING_KEY", "To show it.")
	tool(p, "text", "Returns a string.", same[string])
	tool(p, "integer", "Returns an integer.", same[int64])
	tool(p, "number", "Returns a double.", same[float64])
	tool(p, "flag", "Returns a boolean.", same[bool])
	tool(p, "gaps", "Returns a list of integers and nulls.", same[[]*int64])
	tool(p, "counts", "Returns a map of integers and nulls.", same[map[string]*int64])
	tool(p, "moment", "Returns an instant.", same[time.Time])
	tool(p, "blob", "Returns bytes.", same[[]byte])
	tool(p, "entry", "Returns a record that may hold another.", same[entry])
	tool(p, "anything", "Returns any JSON value.", same[any])
	tool(p, "data", "Returns an object as free-form structured content.", data)
	tool(p, "limit", "Returns its argument as text.", limit)
	tool(p, "ratio", "Divides a by b.", ratio)
	toolbay.AddTemplate(p, toolbay.Template{URI: "values://all/{+path}", Name: "all", Description: "Its own path."}, all)
	addOrdinary(p)
	addHTTP(p)
	toolbay.Serve(p)
}

type box[T any] struct {
	Value T `json:"value"`
}

func same[T any](_ context.Context, in box[T]) (box[T], error) {
	return in, nil
}

type entry struct {
	Name  string   `json:"name"`
	Tags  []string `json:"tags"`
	Child *entry   `json:"child"`
}

func data(_ context.Context, in box[map[string]any]) (map[string]any, error) {
	return in.Value, nil
}

type limitArguments struct {
	Value *int64 `json:"value" default:"10"`
}

func limit(_ context.Context, in limitArguments) (string, error) {
	if in.Value == nil {
		return "null", nil
	}
	return strconv.FormatInt(*in.Value, 10), nil
}

type ratioArguments struct {
	A float64 `json:"a"`
	B float64 `json:"b"`
}

func ratio(_ context.Context, in ratioArguments) (box[float64], error) {
	return box[float64]{in.A / in.B}, nil
}

type pathVariables struct {
	Path string `json:"path"`
}

func all(_ context.Context, in pathVariables) (string, error) {
	return in.Path, nil
}
