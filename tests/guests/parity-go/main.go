// Every feature of the Go SDK. Its twins in the other languages must pass the same tests.
package main

import (
	"context"
	"embed"

	"toolbay"
	"toolbay/store"
)

//go:embed skills
var skills embed.FS

type none = struct{}

// tool adds one that has only a name, hints and a description.
func tool[In, Out any](
	to toolbay.Registry, name string, hints toolbay.Hints, description string,
	function func(context.Context, In) (Out, error),
) {
	toolbay.AddTool(to, toolbay.Tool{Name: name, Hints: hints, Description: description}, function)
}

func main() {
	p := &toolbay.Plugin{Version: "1.0.0", Instructions: "Use parity for tests.", Dynamic: changes}
	p.AddOption(toolbay.Option{Name: "greeting", Description: "How to greet.", Default: "hello"})
	p.AddOption(toolbay.Option{Name: "api", Description: "The service's URL.", Default: "https://api.example.com/v1"})
	p.RequestRead("/data", "To read files.")
	p.RequestNet("{api}", "To download.")
	p.RequestSecret(toolbay.Secret{Origin: "{api}", Header: "Authorization", Prefix: "Bearer "}, "To sign in.")
	p.RequestEnv("PARITY", "To show it.")
	p.RequestFeature(toolbay.FeatureSampling, "To write poems.")
	p.RequestFeature(toolbay.FeatureRoots, "To list them.")
	p.RequestFeature(toolbay.FeatureURLElicitation, "To sign in.")
	p.RequestFeature(toolbay.FeatureApps, "To show a chart.")
	p.RequestFeature(toolbay.FeatureDynamic, "To learn.")
	p.AddSkills(skills)

	addTools(p)
	addAsking(p)
	addState(p)
	addAccess(p)
	addResources(p)
	addPrompts(p)
	tool(p, "learn", toolbay.NonDestructive, "Adds the tool `learned`, and hides this one.", learn)
	toolbay.Serve(p)
}

var flags = store.Plugin[bool]("")

func learn(ctx context.Context, _ none) (string, error) {
	if err := flags.Set(ctx, "learned", true); err != nil {
		return "", err
	}
	toolbay.ListChanged(ctx, toolbay.ToolList)
	return "learning", nil
}

func changes(ctx context.Context, changes *toolbay.Changes) error {
	hasLearned, _, err := flags.Get(ctx, "learned")
	if hasLearned {
		changes.Hide("learn")
		tool(changes, "learned", toolbay.ReadOnly, "Came later.", func(context.Context, none) (string, error) {
			return "ran learned", nil
		})
	}
	return err
}
