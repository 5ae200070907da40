package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync"
	"time"

	"toolbay"
	"toolbay/wasihttp"
)

func addHTTP(p *toolbay.Plugin) {
	tool(p, "fetch", "Sends a request with net/http.", fetch)
	tool(p, "fetch_all", "Sends requests from goroutines, and returns their bodies.", fetchAll)
}

type fetchArguments struct {
	URL     string      `json:"url"`
	Method  string      `json:"method" default:"GET"`
	Headers http.Header `json:"headers,omitempty"`
	// The body is Body, repeated. A stream has no length.
	Body      string `json:"body,omitempty"`
	Repeat    int    `json:"repeat" default:"1"`
	Stream    bool   `json:"stream,omitempty"`
	Timeout   int    `json:"timeout_ms,omitempty"`
	Transport string `json:"transport" default:"default" enum:"default,clone,routed,own"`
	// Digest returns the body's SHA-256 in its place.
	Digest bool `json:"digest,omitempty"`
}

type fetched struct {
	Status  string      `json:"status"`
	URL     string      `json:"url"`
	Headers http.Header `json:"headers"`
	Body    string      `json:"body"`
}

func transport(kind string) http.RoundTripper {
	switch kind {
	case "clone":
		return http.DefaultTransport.(*http.Transport).Clone()
	case "routed":
		routed := &http.Transport{}
		wasihttp.Route(routed)
		return routed
	case "own":
		return &http.Transport{}
	}
	return nil
}

func fetch(ctx context.Context, in fetchArguments) (*fetched, error) {
	var body io.Reader = strings.NewReader(strings.Repeat(in.Body, in.Repeat))
	if in.Stream {
		body = io.MultiReader(body)
	}
	request, err := http.NewRequestWithContext(ctx, in.Method, in.URL, body)
	if err != nil {
		return nil, err
	}
	if in.Headers != nil {
		request.Header = in.Headers
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: transport(in.Transport), Jar: jar, Timeout: time.Duration(in.Timeout) * time.Millisecond}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	result := &fetched{Status: response.Status, URL: response.Request.URL.String(), Headers: response.Header}
	if in.Digest {
		hash := sha256.New()
		_, err = io.Copy(hash, response.Body)
		result.Body = fmt.Sprintf("sha256:%x", hash.Sum(nil))
		return result, err
	}
	bytes, err := io.ReadAll(response.Body)
	result.Body = string(bytes)
	return result, err
}

func fetchAll(ctx context.Context, in box[[]string]) ([]string, error) {
	bodies, faults := make([]string, len(in.Value)), make([]error, len(in.Value))
	var group sync.WaitGroup
	for i, url := range in.Value {
		group.Add(1)
		go func() {
			defer group.Done()
			var result *fetched
			if result, faults[i] = fetch(ctx, fetchArguments{URL: url}); faults[i] == nil {
				bodies[i] = result.Body
			}
		}()
	}
	group.Wait()
	return bodies, errors.Join(faults...)
}
