//go:build !wasip1

package toolbay

import (
	"encoding/json"
	"fmt"
	"os"

	"toolbay/internal/wit"
)

// wrongDefinition is the exit status that tells `toolbay build` not to go on.
const wrongDefinition = 3

func serve(g guest) {
	manifest, err := g.Describe()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(wrongDefinition)
	}
	file := os.Getenv("TOOLBAY_DESCRIBE")
	if file == "" {
		fmt.Fprintln(os.Stderr, "This is a Toolbay plugin. Serve it with `toolbay dev`, or install it with `toolbay build`.")
		os.Exit(2)
	}
	summary, err := json.Marshal(summarize(manifest, g.plugin.requests))
	if err == nil {
		err = os.WriteFile(file, summary, 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// summarize returns what the host checks before it has anything compiled for WebAssembly.
func summarize(manifest wit.Manifest, requests []request) map[string][]any {
	type object = map[string]any
	summary := map[string][]any{"tools": {}, "resources": {}, "templates": {}, "prompts": {}, "options": {}, "requests": {}}
	add := func(list string, item object) { summary[list] = append(summary[list], item) }
	for _, tool := range manifest.Offer.Tools {
		item := object{"name": tool.Name, "inputSchema": json.RawMessage(tool.InputSchema)}
		if tool.OutputSchema != "" {
			item["outputSchema"] = json.RawMessage(tool.OutputSchema)
		}
		add("tools", item)
	}
	for _, resource := range manifest.Offer.Resources {
		add("resources", object{"uri": resource.URI, "name": resource.Name})
	}
	for _, template := range manifest.Offer.Templates {
		add("templates", object{"uriTemplate": template.URI, "name": template.Name})
	}
	for _, prompt := range manifest.Offer.Prompts {
		add("prompts", object{"name": prompt.Name})
	}
	for _, option := range manifest.Options {
		item := object{"name": option.Name, "description": option.Description, "default": nil, "required": option.Required}
		if option.Default != "" {
			item["default"] = option.Default
		}
		add("options", item)
	}
	kinds := map[wit.AccessKind]string{wit.Read: "read", wit.Write: "write", wit.Net: "net", wit.Env: "env", wit.Allow: "allow"}
	for _, request := range requests {
		item := object{"reason": request.Reason}
		switch {
		case request.reveals:
			item["reveal"] = request.Subject
		case request.Kind == wit.Secret:
			item["secret"] = object{"origin": request.Subject, "header": request.Header, "prefix": request.Prefix}
		default:
			item[kinds[request.Kind]] = request.Subject
		}
		add("requests", item)
	}
	return summary
}
