package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"toolbay"
	"toolbay/ask"
)

func addAsking(p *toolbay.Plugin) {
	tool(p, "interview", toolbay.NonDestructive, "Takes a ticket once, asks for a name, and then asks to confirm it.", interview)
	tool(p, "survey", toolbay.ReadOnly, "Asks for a sample, the roots and a visit to a page, all in one round.", survey)
	tool(p, "escalate", toolbay.ReadOnly, "Asks for a name, becomes a task, and asks to confirm from within it.", escalate)
	toolbay.AddTool(p, toolbay.Tool{
		Name:        "nap",
		Description: "Sleeps, as a task where the client has tasks.",
		Hints:       toolbay.ReadOnly,
		Task:        toolbay.TaskOptional,
	}, nap)
}

type person struct {
	Name string `json:"name"`
}

func either(which bool, yes, no string) string {
	if which {
		return yes
	}
	return no
}

func interview(ctx context.Context, _ none) (string, error) {
	ticket, err := toolbay.Once(ctx, "ticket", func() (int, error) { return increment(ctx, "tickets") })
	if err != nil {
		return "", err
	}
	who, err := ask.Form[person](ctx, "person", "Who are you?")
	if errors.Is(err, ask.ErrDeclined) {
		return "nobody", nil
	}
	if err != nil {
		return "", err
	}
	sure, err := ask.Confirm(ctx, "sure", "Really "+who.Name+"?")
	return fmt.Sprintf("ticket %d: %s, %s", ticket, who.Name, either(sure, "sure", "unsure")), err
}

func survey(ctx context.Context, _ none) (string, error) {
	poem, poemErr := ask.Sample(ctx, "poem", "Write a poem", 50)
	roots, rootsErr := ask.Roots(ctx, "roots")
	opened, pageErr := ask.URL(ctx, "page", "Sign in", "https://example.com/sign-in")
	if err := errors.Join(poemErr, rootsErr, pageErr); err != nil {
		return "", err
	}
	var uris []string
	for _, root := range roots {
		uris = append(uris, root.URI)
	}
	return poem + " | " + strings.Join(uris, ",") + " | " + either(opened, "opened", "closed"), nil
}

type napArguments struct {
	Milliseconds int `json:"ms"`
}

func nap(_ context.Context, in napArguments) (string, error) {
	time.Sleep(time.Duration(in.Milliseconds) * time.Millisecond)
	return "rested", nil
}

func escalate(ctx context.Context, _ none) (string, error) {
	who, err := ask.Form[person](ctx, "person", "Who are you?")
	if err != nil {
		return "", err
	}
	if err := toolbay.ContinueAsTask(ctx); err != nil {
		return "", err
	}
	sure, err := ask.Confirm(ctx, "sure", "Go on?")
	return who.Name + " " + either(sure, "went on", "stopped"), err
}
