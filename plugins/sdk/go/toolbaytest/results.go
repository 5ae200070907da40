package toolbaytest

import (
	"encoding/json"
	"strings"
	"time"

	"toolbay"
	"toolbay/internal/wit"
)

// Result is a tool's result, as the client gets it.
type Result struct {
	// Text is that of all the text blocks, with a newline between them.
	Text    string
	Content []toolbay.Content
	// Structured is nil if there is no structured content.
	Structured json.RawMessage
	IsError    bool
	Meta       map[string]any
}

// extra has the members that a record of the WIT carries as JSON.
type extra struct {
	Icons       []toolbay.Icon      `json:"icons"`
	Annotations toolbay.Annotations `json:"annotations"`
	Meta        map[string]any      `json:"_meta"`
}

func parseExtra(text string) (parsed extra) {
	// It is either absent, or the SDK has just written it.
	_ = json.Unmarshal([]byte(text), &parsed)
	return parsed
}

func mapAll[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func fromToolResult(from wit.ToolResult) Result {
	result := Result{Content: mapAll(from.Content, fromContent), IsError: from.IsError, Meta: parseExtra(from.Extra).Meta}
	if from.Structured != "" {
		result.Structured = json.RawMessage(from.Structured)
		if len(result.Content) == 0 {
			result.Content = []toolbay.Content{toolbay.Text{Text: from.Structured}}
		}
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(toolbay.Text); ok {
			texts = append(texts, text.Text)
		}
	}
	result.Text = strings.Join(texts, "\n")
	return result
}

func fromContent(from wit.Content) toolbay.Content {
	e := parseExtra(from.Extra)
	media := toolbay.Image{Data: from.Data, MIMEType: from.MIMEType, Annotations: e.Annotations, Meta: e.Meta}
	switch from.Kind {
	case wit.ImageBlock:
		return media
	case wit.AudioBlock:
		return toolbay.Audio(media)
	case wit.LinkBlock:
		return fromResource(from.Link)
	case wit.EmbeddedBlock:
		return fromContents(from.Embedded)
	}
	return toolbay.Text{Text: from.Text, Annotations: e.Annotations, Meta: e.Meta}
}

func fromResource(from wit.Resource) toolbay.Resource {
	e := parseExtra(from.Extra)
	return toolbay.Resource{
		URI:         from.URI,
		Name:        from.Name,
		Title:       from.Title,
		Description: from.Description,
		MIMEType:    from.MIMEType,
		Icons:       e.Icons,
		Annotations: e.Annotations,
		Meta:        e.Meta,
	}
}

func fromContents(from wit.Contents) toolbay.Contents {
	return toolbay.Contents{
		URI:      from.URI,
		MIMEType: from.MIMEType,
		Text:     from.Payload.Text,
		Blob:     from.Payload.Blob,
		Meta:     parseExtra(from.Extra).Meta,
	}
}

func fromReadResult(from wit.ReadResult) []toolbay.Contents {
	return mapAll(from.Contents, func(one wit.Contents) toolbay.Contents {
		contents := fromContents(one)
		contents.Cache = time.Duration(from.Cache.Milliseconds) * time.Millisecond
		contents.CacheForEveryone = from.Cache.ForEveryone
		return contents
	})
}

func fromMessage(from wit.Message) toolbay.Message {
	message := toolbay.Message{Role: toolbay.User, Content: fromContent(from.Content)}
	if from.FromAssistant {
		message.Role = toolbay.Assistant
	}
	return message
}
