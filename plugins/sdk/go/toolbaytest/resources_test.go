package toolbaytest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"toolbay"
	"toolbay/toolbaytest"
)

func TestURIsAreMatchedAsByTheHost(t *testing.T) {
	for _, c := range []struct{ template, uri, want string }{
		{"x://{a}/{b}", "x://1%2F2/%2541%", `{"a":"1/2","b":"%41%"}`},
		{"x://{a}", "x://1/2", ""},
		{"x://{a}", "x://%ff", ""},
		{"x://{+a}{?b,c*}{&d}", "x://1/2?d=4&c=1&c=2&e=5", `{"a":"1/2","c":["1","2"],"d":"4"}`},
		{"x://é{/a*}{#b}", "x://%c3%a9/1/2#3", `{"a":["1","2"],"b":"3"}`},
		{"x://{a,b}{.c}{;d}", "x://1,2.3;d", `{"a":"1","b":"2","c":"3","d":""}`},
		{"x://{a:2}/{a}", "x://ab/abc", `{"a":"abc"}`},
		{"x://{a:2}", "x://abc", ""},
	} {
		p := &toolbay.Plugin{}
		toolbay.AddTemplate(p, toolbay.Template{URI: c.template}, func(_ context.Context, in object) (object, error) { return in, nil })
		contents, err := toolbaytest.New(t, p).Read(c.uri)
		if c.want == "" {
			is(t, err, toolbaytest.ErrNotFound)
		} else {
			equal(t, contents, []toolbay.Contents{{URI: c.uri, MIMEType: "application/json", Text: c.want}})
		}
	}
}

func TestVariablesAndPromptArgumentsAreReadIntoTheirTypes(t *testing.T) {
	type arguments struct {
		Name  string `json:"name"`
		IDs   []int  `json:"ids,omitempty"`
		Count int    `json:"count" default:"1" max:"9"`
	}
	show := func(_ context.Context, in arguments) (string, error) { return fmt.Sprint(in), nil }
	p := &toolbay.Plugin{}
	toolbay.AddTemplate(p, toolbay.Template{URI: "x://{name}{?ids*,count}"}, show)
	toolbay.AddPrompt(p, toolbay.Prompt{Name: "p", Complete: map[string]toolbay.Completer{
		"count": func(_ context.Context, typed string, others map[string]string) ([]string, error) {
			return []string{typed + others["name"]}, nil
		},
	}}, show)
	host := toolbaytest.New(t, p)

	contents, _ := host.Read("x://5?ids=1&ids=2.0")
	equal(t, contents[0].Text, "{5 [1 2] 1}")
	for _, uri := range []string{"x://a?count=x", "x://a?count=10", "x://a?ids=true"} {
		_, err := host.Read(uri)
		is(t, err, toolbaytest.ErrInvalidParams)
	}

	messages, _ := host.Prompt("p", map[string]string{"name": "null", "ids": "[3]", "count": ""})
	equal(t, messages, []toolbay.Message{{Role: toolbay.User, Content: toolbay.Text{Text: "{null [3] 1}"}}})
	for _, given := range []map[string]string{nil, {"name": "a", "other": "b"}} {
		_, err := host.Prompt("p", given)
		is(t, err, toolbaytest.ErrInvalidParams)
	}
	values, _ := host.Complete("p", "count", "a", map[string]string{"name": "b"})
	equal(t, values, []string{"ab"})
}

func TestAMissingFileIsAMissingResource(t *testing.T) {
	p := &toolbay.Plugin{}
	toolbay.AddResource(p, toolbay.Resource{URI: "x://a"}, func(context.Context) ([]byte, error) {
		return os.ReadFile(filepath.Join(t.TempDir(), "missing"))
	})
	_, err := toolbaytest.New(t, p).Read("x://a")
	is(t, err, toolbaytest.ErrNotFound)
}

func TestSeveralContentsAreCachedOnlyAsAllAllow(t *testing.T) {
	p := &toolbay.Plugin{}
	toolbay.AddResource(p, toolbay.Resource{URI: "x://a"}, func(context.Context) ([]toolbay.Contents, error) {
		return []toolbay.Contents{{Cache: time.Second, CacheForEveryone: true}, {Cache: time.Hour}}, nil
	})
	contents, _ := toolbaytest.New(t, p).Read("x://a")
	equal(t, contents[0], toolbay.Contents{URI: "x://a", Cache: time.Second})
}
