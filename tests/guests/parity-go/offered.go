package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"toolbay"
	"toolbay/ask"
)

const chartURI = "ui://parity/chart"

func constant[T any](value T) func(context.Context) (T, error) {
	return func(context.Context) (T, error) { return value, nil }
}

func addResources(p *toolbay.Plugin) {
	toolbay.AddResource(p, toolbay.Resource{
		URI:         chartURI,
		Description: "The chart's page.",
		App:         &toolbay.App{Connect: []string{"https://api.example.com", "https://tracker.example.net"}},
	}, constant("<html></html>"))
	toolbay.AddResource(p,
		toolbay.Resource{URI: "parity://about", Name: "about", Description: "About this plugin.", MIMEType: "text/plain"},
		constant(toolbay.Contents{Text: "parity", Cache: time.Minute, CacheForEveryone: true}))
	toolbay.AddResource(p,
		toolbay.Resource{URI: "parity://bytes", Description: "Three bytes.", MIMEType: "application/octet-stream"},
		constant([]byte{0, 1, 255}))
	toolbay.AddResource(p, toolbay.Resource{URI: "parity://vault", Description: "Opens only after the user confirms."}, vault)
	toolbay.AddTemplate(p, toolbay.Template{
		URI:         "parity://entries/{key}{?times}",
		Name:        "entry",
		Description: "One of the caller's stored values, repeated `times` times.",
		MIMEType:    "text/plain",
		List:        listEntries,
		Complete:    map[string]toolbay.Completer{"key": completeKey},
	}, entry)
}

func vault(ctx context.Context) (string, error) {
	sure, err := ask.Confirm(ctx, "sure", "Open the vault?")
	return either(sure, "gold", "shut"), err
}

type entryVariables struct {
	Key   string `json:"key"`
	Times int    `json:"times" default:"1" min:"0"`
}

func entry(ctx context.Context, in entryVariables) (string, error) {
	value, found, err := entries.Get(ctx, in.Key)
	if err == nil && !found {
		err = toolbay.NotFound("no such entry")
	}
	return strings.Repeat(value, in.Times), err
}

func listEntries(ctx context.Context) ([]toolbay.Resource, error) {
	keys, err := entries.Keys(ctx, "")
	var listed []toolbay.Resource
	for _, key := range keys {
		listed = append(listed, toolbay.Resource{URI: "parity://entries/" + key, Name: key})
	}
	return listed, err
}

func completeKey(ctx context.Context, typed string, _ map[string]string) ([]string, error) {
	return entries.Keys(ctx, typed)
}

func addPrompts(p *toolbay.Plugin) {
	toolbay.AddPrompt(p, toolbay.Prompt{
		Name:        "letter",
		Description: "Asks for a letter.",
		Complete:    map[string]toolbay.Completer{"tone": completeTone},
	}, letter)
}

type letterArguments struct {
	To   string `json:"to" description:"Who gets it."`
	Tone string `json:"tone" default:"plain"`
}

func letter(_ context.Context, in letterArguments) ([]toolbay.Message, error) {
	return []toolbay.Message{
		{Role: toolbay.User, Content: toolbay.Text{Text: fmt.Sprintf("Write a %s letter to %s.", in.Tone, in.To)}},
		{Role: toolbay.Assistant, Content: toolbay.Text{Text: "Gladly."}},
	}, nil
}

// completeTone suggests 150 tones, each made of what was typed, the recipient and a number.
func completeTone(_ context.Context, typed string, others map[string]string) ([]string, error) {
	tones := make([]string, 150)
	for n := range tones {
		tones[n] = fmt.Sprintf("%s-%s-%d", typed, others["to"], n)
	}
	return tones, nil
}
