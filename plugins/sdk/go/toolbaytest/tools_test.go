package toolbaytest_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"toolbay"
	"toolbay/toolbaytest"
)

type (
	none   = struct{}
	object = map[string]any
)

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func fails(t *testing.T, result toolbaytest.Result, part string) {
	t.Helper()
	if !result.IsError || !strings.Contains(result.Text, part) {
		t.Errorf("got %+v, want an error with %q", result, part)
	}
}

// hostOf serves one tool, named "t".
func hostOf[Out any](t *testing.T, function func(context.Context) (Out, error)) *toolbaytest.Host {
	p := &toolbay.Plugin{}
	toolbay.AddTool(p, toolbay.Tool{Name: "t"}, func(ctx context.Context, _ none) (Out, error) { return function(ctx) })
	return toolbaytest.New(t, p)
}

func returning[Out any](t *testing.T, out Out) *toolbaytest.Host {
	return hostOf(t, func(context.Context) (Out, error) { return out, nil })
}

type point struct {
	X int `json:"x"`
}

func TestTheTypeOfAResultDecidesItsForm(t *testing.T) {
	type name string
	for _, c := range []struct {
		host                    *toolbaytest.Host
		text                    string
		isStructured, hasSchema bool
	}{
		{returning(t, none{}), "", false, false},
		{returning(t, name("a\"b")), `a"b`, false, false},
		{returning(t, uint64(math.MaxUint64)), "18446744073709551615", false, false},
		{returning(t, true), "true", false, false},
		{returning(t, &point{1}), `{"x":1}`, true, true},
		{returning(t, object(nil)), `{}`, true, true},
		{returning(t, []point(nil)), `{"result":[]}`, true, true},
		{returning(t, (*int)(nil)), `{}`, true, true},
		{returning(t, time.Unix(0, 0).UTC()), `{"result":"1970-01-01T00:00:00Z"}`, true, true},
		{returning[any](t, nil), "", false, false},
		{returning[any](t, []int{1}), `{"result":[1]}`, true, false},
		{returning[toolbay.Content](t, toolbay.Text{Text: "a"}), "a", false, false},
		{returning(t, &toolbay.Result{Structured: object{"a": nil}}), `{"a":null}`, true, false},
	} {
		result := c.host.Call("t", nil)
		got := []any{result.Text, result.IsError, result.Structured != nil, c.host.Tools()[0].OutputSchema != nil}
		equal(t, got, []any{c.text, false, c.isStructured, c.hasSchema})
	}
}

func TestContentComesBackAsItWasMade(t *testing.T) {
	content := []toolbay.Content{
		toolbay.Text{Text: "a", Annotations: toolbay.Annotations{Audience: []toolbay.Role{toolbay.User}, Priority: 1}},
		toolbay.Image{Data: []byte{1}, MIMEType: "image/png", Meta: object{"a": nil}},
		toolbay.Audio{Data: []byte{2}, MIMEType: "audio/wav"},
		toolbay.Resource{URI: "x://a", Name: "a", Icons: []toolbay.Icon{{Source: "data:,"}}},
		toolbay.Contents{URI: "x://a", Blob: []byte{}},
	}
	equal(t, returning(t, content).Call("t", nil).Content, content)
}

func TestAResultThatCannotBeSentIsAnErrorThatSaysWhy(t *testing.T) {
	for part, host := range map[string]*toolbaytest.Host{
		"is NaN":                   returning(t, math.NaN()),
		"`result.0` is +Inf":       returning(t, []float64{math.Inf(1)}),
		"not valid UTF-8":          returning(t, "\xff"),
		"nil and no error":         returning(t, (*point)(nil)),
		"a Content is nil":         returning(t, []toolbay.Content{nil}),
		"needs a MIMEType":         returning(t, toolbay.Image{}),
		"priority` must be at mos": returning(t, toolbay.Text{Annotations: toolbay.Annotations{Priority: 2}}),
		"no JSON object":           returning(t, toolbay.Result{Structured: 1}),
	} {
		fails(t, host.Call("t", nil), part)
	}
}

func TestOnlyAProtocolErrorIsKeptFromTheModel(t *testing.T) {
	failing := func(err error) *toolbaytest.Host {
		return hostOf(t, func(context.Context) (none, error) { return none{}, err })
	}
	fails(t, failing(toolbay.NotFound("no %s", "book")).Call("t", nil), "no book")
	_, err := failing(errors.Join(toolbay.ProtocolError("broken"))).TryCall("t", nil)
	is(t, err, toolbaytest.ErrInternal)
	_, err = failing(nil).TryCall("other", nil)
	is(t, err, toolbaytest.ErrInvalidParams)
}

func TestTheContextEndsWithItsCall(t *testing.T) {
	var kept context.Context
	host := hostOf(t, func(ctx context.Context) (bool, error) {
		kept = ctx
		return ctx.Err() == nil, nil
	})
	equal(t, host.Call("t", nil).Text, "true")
	is(t, kept.Err(), context.Canceled)

	stray := hostOf(t, func(context.Context) (string, error) { return toolbay.Caller(context.Background()), nil })
	fails(t, stray.Call("t", nil), "belongs to no call")
}

func TestOptionsAndNotices(t *testing.T) {
	p := &toolbay.Plugin{}
	p.AddOption(toolbay.Option{Name: "greeting", Default: "hello"})
	p.AddOption(toolbay.Option{Name: "name", Required: true})
	toolbay.AddTool(p, toolbay.Tool{Name: "t"}, func(ctx context.Context, _ none) (string, error) {
		toolbay.Progress(ctx, 1, 2, "half")
		toolbay.Log(ctx, toolbay.LevelError, errors.New("oops"))
		toolbay.Log(ctx, toolbay.LevelInfo, math.NaN())
		return toolbay.GetOption(ctx, "greeting") + " " + toolbay.GetOption(ctx, "name"), nil
	})
	host := toolbaytest.New(t, p)
	_, err := host.TryCall("t", nil)
	is(t, err, toolbaytest.ErrInternal)
	host.Options["name"] = "Ada"
	equal(t, host.Call("t", nil).Text, "hello Ada")
	equal(t, host.Progress, []toolbaytest.Progress{{Done: 1, Total: 2, Message: "half"}})
	equal(t, host.Logs[0], toolbaytest.Log{Level: toolbay.LevelError, Data: "oops"})
	equal(t, host.Logs[1].Data, "a message cannot be logged: the value is NaN, and JSON has no NaN or infinity")
}

func TestDynamicDefinitionsAreListedAndServed(t *testing.T) {
	isOn := false
	p := &toolbay.Plugin{Dynamic: func(_ context.Context, changes *toolbay.Changes) error {
		if isOn {
			changes.Hide("first")
			toolbay.AddTool(changes, toolbay.Tool{Name: "second"}, func(_ context.Context, in point) (int, error) { return in.X, nil })
		}
		return nil
	}}
	toolbay.AddTool(p, toolbay.Tool{Name: "first"}, func(context.Context, none) (none, error) {
		isOn = true
		return none{}, nil
	})
	host := toolbaytest.New(t, p)
	host.Call("first", nil)
	equal(t, []any{len(host.Tools()), host.Call("second", point{7}).Text}, []any{1, "7"})
	fails(t, host.Call("second", object{"X": 7}), "`x` is required")
}
