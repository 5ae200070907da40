package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"toolbay"
	"toolbay/ask"
)

func addAccess(p *toolbay.Plugin) {
	tool(p, "whoami", toolbay.ReadOnly, "Says what the call knows, as JSON text.", whoami)
	tool(p, "read_file", toolbay.ReadOnly, "Returns a file's text.", readFile)
	tool(p, "download", toolbay.NonDestructive|toolbay.OpenWorld, "Sends a GET, or a POST if there is a body.", download)
}

func whoami(ctx context.Context, _ none) (string, error) {
	about, err := json.Marshal(map[string]any{
		"caller":    toolbay.Caller(ctx),
		"claims":    toolbay.Claims(ctx),
		"client":    toolbay.ClientInfo(ctx)["name"],
		"meta":      toolbay.Meta(ctx)["example/tag"],
		"greeting":  toolbay.GetOption(ctx, "greeting"),
		"env":       os.Getenv("PARITY"),
		"canSample": ask.Can(ctx, ask.KindSampling),
	})
	return string(about), err
}

type readFileArguments struct {
	Path string `json:"path"`
}

func readFile(_ context.Context, in readFileArguments) (string, error) {
	bytes, err := os.ReadFile(in.Path)
	return string(bytes), err
}

type downloadArguments struct {
	URL  string `json:"url"`
	Body string `json:"body,omitempty"`
}

func download(ctx context.Context, in downloadArguments) (string, error) {
	method := either(in.Body == "", http.MethodGet, http.MethodPost)
	request, err := http.NewRequestWithContext(ctx, method, in.URL, strings.NewReader(in.Body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}
