package main

import (
	"context"

	"toolbay"
)

type greetArguments struct {
	Name string `json:"name" description:"Who to greet."`
}

func greet(_ context.Context, in greetArguments) (string, error) {
	return "Hello, " + in.Name + "!", nil
}

func newPlugin() *toolbay.Plugin {
	p := &toolbay.Plugin{Version: "0.1.0"}
	toolbay.AddTool(p, toolbay.Tool{Name: "greet", Description: "Greets someone by name.", Hints: toolbay.ReadOnly}, greet)
	return p
}

func main() {
	toolbay.Serve(newPlugin())
}
