//go:build !wasip1

package toolbay

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
)

type none = struct{}

type takes[T any] struct {
	Path T `json:"path"`
}

func zero[In, Out any](context.Context, In) (out Out, err error) { return out, nil }

func read[Out any](context.Context) (out Out, err error) { return out, nil }

func TestAWrongDefinitionIsNamedWithItsPlace(t *testing.T) {
	template := func(uri string) Template { return Template{URI: uri} }
	tool := Tool{Name: "t"}
	for want, add := range map[string]func(*Plugin){
		`the tool "": it has no Name`:                func(p *Plugin) { AddTool(p, Tool{}, zero[none, string]) },
		`the tool "t": its function is nil`:          func(p *Plugin) { AddTool[none, string](p, tool, nil) },
		`the tool "t": its arguments must be a`:      func(p *Plugin) { AddTool(p, tool, zero[string, string]) },
		`its arguments: the field takes[chan int].P`: func(p *Plugin) { AddTool(p, tool, zero[takes[chan int], string]) },
		`own Unmarshal method hides their names`:     func(p *Plugin) { AddTool(p, tool, zero[json.RawMessage, string]) },
		`its result: func() has no JSON form`:        func(p *Plugin) { AddTool(p, tool, zero[none, func()]) },
		`return a []toolbay.Content`:                 func(p *Plugin) { AddTool(p, tool, zero[none, []Text]) },
		`its Hints contradict`: func(p *Plugin) {
			AddTool(p, Tool{Name: "t", Hints: ReadOnly | Destructive}, zero[none, string])
		},
		`its InputSchema is not JSON`: func(p *Plugin) {
			AddTool(p, Tool{Name: "t", InputSchema: json.RawMessage("{")}, zero[none, string])
		},
		`the tool "t": it is added twice`: func(p *Plugin) {
			AddTool(p, tool, zero[none, string])
			AddTool(p, tool, zero[none, int])
		},
		`add it with AddTemplate`:      func(p *Plugin) { AddResource(p, Resource{URI: "x://{a}"}, read[string]) },
		`must return a string`:         func(p *Plugin) { AddResource(p, Resource{URI: "x://a"}, read[Image]) },
		`add it with AddResource`:      func(p *Plugin) { AddTemplate(p, template("x://a"), zero[none, string]) },
		`a { is not closed`:            func(p *Plugin) { AddTemplate(p, template("x://{path"), zero[none, string]) },
		`"a-b" is not a variable`:      func(p *Plugin) { AddTemplate(p, template("x://{a-b}"), zero[none, string]) },
		`has no field for {Path}`:      func(p *Plugin) { AddTemplate(p, template("x://{Path}"), zero[takes[string], string]) },
		`write {+path} for a path`:     func(p *Plugin) { AddTemplate(p, template("x://{path*}"), zero[takes[string], string]) },
		`write {path*} for a list`:     func(p *Plugin) { AddTemplate(p, template("x://{path}"), zero[takes[[]int], string]) },
		`{path} gives text, which a s`: func(p *Plugin) { AddTemplate(p, template("x://{path}"), zero[takes[none], string]) },
		`needs "Other", and the URI has no {Other}`: func(p *Plugin) {
			AddTemplate(p, template("x://{Path}"), zero[struct{ Path, Other string }, string])
		},
		`the prompt "p": it has a completer for "pth"`: func(p *Plugin) {
			AddPrompt(p, Prompt{Name: "p", Complete: map[string]Completer{"pth": nil}}, zero[takes[string], string])
		},
	} {
		p := &Plugin{}
		add(p)
		_, err := guest{p}.Describe()
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "definitions_test.go:") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEachFolderWithASkillFileIsASkill(t *testing.T) {
	p := &Plugin{}
	p.AddSkills(fstest.MapFS{
		"all/a/SKILL.md":         {Data: []byte("a")},
		"all/a/inner/SKILL.md":   {Data: []byte("an example")},
		"all/b/SKILL.md":         {Data: []byte("b")},
		"all/b/images/small.png": {Data: []byte{0xff}},
		"all/README.md":          {},
	})
	manifest, err := guest{p}.Describe()
	skills := manifest.Offer.Skills
	if err != nil || len(skills) != 2 || skills[0][1].Path != "inner/SKILL.md" || !skills[1][1].Payload.IsBlob {
		t.Errorf("got %+v, %v", skills, err)
	}
	p.AddSkills(fstest.MapFS{"skill.md": {}})
	if _, err := (guest{p}).Describe(); err == nil || !strings.Contains(err.Error(), "no folder has a SKILL.md") {
		t.Errorf("got %v", err)
	}
}

func TestNewerRequestsTravelInExtraAndInTheSummary(t *testing.T) {
	p := &Plugin{}
	p.RequestSecret(Secret{Origin: "{api}", Header: "X-Key"}, "why")
	if manifest, _ := (guest{p}).Describe(); manifest.Extra != "" {
		t.Errorf("got %s", manifest.Extra)
	}
	p.TempDir = true
	p.RequestReveal("KEY", "why")
	manifest, _ := guest{p}.Describe()
	if manifest.Extra != `{"requests":[{"reason":"why","reveal":"KEY"}],"tmp":true}` || len(manifest.Requests) != 1 {
		t.Errorf("got %+v", manifest)
	}
	summary, _ := json.Marshal(summarize(manifest, p.requests)["requests"])
	if string(summary) != `[{"reason":"why","secret":{"header":"X-Key","origin":"{api}","prefix":""}},{"reason":"why","reveal":"KEY"}]` {
		t.Errorf("got %s", summary)
	}
}
