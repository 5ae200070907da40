package main

import (
	"testing"

	"toolbay/toolbaytest"
)

func TestGreetsByName(t *testing.T) {
	host := toolbaytest.New(t, newPlugin())
	result := host.Call("greet", map[string]any{"name": "Ada"})
	if result.Text != "Hello, Ada!" {
		t.Errorf("got %q", result.Text)
	}
}
