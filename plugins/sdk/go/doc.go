// Package toolbay makes a Go program a Toolbay plugin, in which a typed function is a tool.
//
//	type greeting struct {
//		Name string `json:"name" description:"Who to greet."`
//	}
//
//	func greet(_ context.Context, in greeting) (string, error) {
//		return "Hello, " + in.Name + "!", nil
//	}
//
//	func main() {
//		p := &toolbay.Plugin{Version: "0.1.0"}
//		toolbay.AddTool(p, toolbay.Tool{Name: "greet", Description: "Greets someone.", Hints: toolbay.ReadOnly}, greet)
//		toolbay.Serve(p)
//	}
//
// Every new instance runs main before its first call, and by default each call has a new instance.
//
// # Types
//
// Arguments, results and forms are structs whose members are named as encoding/json names them.
// A member is required unless it is a pointer or an interface, or has a default, omitempty or
// omitzero. These tags add to its schema:
//
//	description:"..."  what it is, for the model
//	jsonschema:"..."   the same, where there is no description tag
//	title:"..."        its label in a form
//	default:"10"       its value when it is absent: a string as it is, anything else as JSON
//	enum:"red,green"   the strings or numbers that it, or each of its items, may be
//	min:"1" max:"9"    the bounds of a number, or of the length of a string or slice
//
// Values cross unchanged or not at all. Names must match exactly, 5.0 is an integer, and a nil
// slice or map is an empty one. An interface gets a json.Number for an integer that a float64 might
// round. NaN, infinity and invalid UTF-8 in a result are errors.
//
// Write this package's structs with the names of their fields, since later releases may add more.
package toolbay
