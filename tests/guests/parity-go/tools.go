package main

import (
	"context"
	"errors"
	"math/rand"

	"toolbay"
)

func addTools(p *toolbay.Plugin) {
	toolbay.AddTool(p, toolbay.Tool{
		Name:        "echo",
		Title:       "Echo",
		Description: "Repeats the text.",
		Hints:       toolbay.ReadOnly | toolbay.ClosedWorld,
		Icons:       []toolbay.Icon{{Source: "https://example.com/echo.png"}},
	}, echo)
	tool(p, "order", toolbay.ReadOnly, "Prices an order at 3 for each item.", order)
	tool(p, "squares", toolbay.ReadOnly, "Lists the squares below a limit.", squares)
	tool(p, "gallery", toolbay.ReadOnly, "Returns one piece of each kind of content.", gallery)
	tool(p, "refuse", toolbay.ReadOnly, "Fails in a way that the model reads.", refuse)
	tool(p, "crash", toolbay.ReadOnly, "Fails in a way that the author did not expect.", crash)
	tool(p, "chatter", toolbay.ReadOnly, "Reports three steps of progress, and logs at two levels.", chatter)
	tool(p, "random", toolbay.ReadOnly, "Returns a number from the language's ordinary source of randomness.", random)
	toolbay.AddTool(p, toolbay.Tool{Name: "chart", Description: "Shows a chart.", Hints: toolbay.ReadOnly, App: chartURI}, chart)
}

type echoArguments struct {
	Text string `json:"text" description:"What to repeat."`
}

func echo(_ context.Context, in echoArguments) (string, error) {
	return in.Text, nil
}

type orderArguments struct {
	Line struct {
		Count uint32 `json:"count"`
	} `json:"line"`
	Rush bool    `json:"rush,omitempty"`
	Size string  `json:"size" enum:"small,large" default:"small"`
	Note *string `json:"note"`
}

type receipt struct {
	Total uint32  `json:"total"`
	Rush  bool    `json:"rush"`
	Size  string  `json:"size" enum:"small,large"`
	Note  *string `json:"note"`
}

func order(_ context.Context, in orderArguments) (receipt, error) {
	return receipt{Total: in.Line.Count * 3, Rush: in.Rush, Size: in.Size, Note: in.Note}, nil
}

type squaresArguments struct {
	Limit int `json:"limit"`
}

func squares(_ context.Context, in squaresArguments) ([]int, error) {
	var found []int
	for n := 0; n*n < in.Limit; n++ {
		found = append(found, n*n)
	}
	return found, nil
}

func gallery(context.Context, none) ([]toolbay.Content, error) {
	return []toolbay.Content{
		toolbay.Text{Text: "caption", Annotations: toolbay.Annotations{Audience: []toolbay.Role{toolbay.User}, Priority: 0.5}},
		toolbay.Image{Data: []byte{1, 2, 3}, MIMEType: "image/png"},
		toolbay.Audio{Data: []byte{4, 5, 6}, MIMEType: "audio/wav"},
		toolbay.Resource{URI: "parity://about", Name: "about"},
		toolbay.Contents{URI: "parity://inline", MIMEType: "text/plain", Text: "inline"},
	}, nil
}

func refuse(context.Context, none) (none, error) {
	return none{}, errors.New("not today")
}

func crash(context.Context, none) (none, error) {
	panic("the gears came off")
}

func chatter(ctx context.Context, _ none) (string, error) {
	toolbay.Log(ctx, toolbay.LevelDebug, "quiet")
	for step := 1.0; step <= 3; step++ {
		toolbay.Progress(ctx, step, 3, "working")
	}
	toolbay.Log(ctx, toolbay.LevelWarning, map[string]bool{"loud": true})
	return "done", nil
}

func random(context.Context, none) (uint64, error) {
	return rand.Uint64(), nil
}

func chart(context.Context, none) (string, error) {
	return "chart", nil
}
