package toolbay

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Content is one piece of a tool's result or of a prompt: a [Text], [Image] or [Audio], a
// [Resource] as a link to it, or a resource's [Contents] in place.
type Content interface {
	toContent() (wit.Content, error)
}

// Text is text.
type Text struct {
	Text        string
	Annotations Annotations
	Meta        map[string]any
}

// Image is an image.
type Image struct {
	// Data is the raw bytes.
	Data        []byte
	MIMEType    string
	Annotations Annotations
	Meta        map[string]any
}

// Audio is a sound.
type Audio struct {
	// Data is the raw bytes.
	Data        []byte
	MIMEType    string
	Annotations Annotations
	Meta        map[string]any
}

// Contents is what a resource holds: Blob if that is not nil, and otherwise Text.
type Contents struct {
	// URI and MIMEType are, for a resource that is read, its own unless they are given.
	URI      string
	MIMEType string
	Text     string
	Blob     []byte
	Meta     map[string]any
	// Cache lets the caller's client keep a resource that is read for so long.
	Cache time.Duration
	// CacheForEveryone says that it is the same for all callers, so that shared caches may keep it too.
	CacheForEveryone bool
}

func checkText(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("the text %w", shape.ErrNotUTF8)
	}
	return nil
}

func (t Text) toContent() (wit.Content, error) {
	encoded, err := extra{annotations: t.Annotations, meta: t.Meta}.encode()
	return wit.Content{Kind: wit.TextBlock, Text: t.Text, Extra: encoded}, errors.Join(err, checkText(t.Text))
}

func (i Image) toContent() (wit.Content, error) {
	if i.MIMEType == "" {
		return wit.Content{}, errors.New("an image or a sound needs a MIMEType")
	}
	encoded, err := extra{annotations: i.Annotations, meta: i.Meta}.encode()
	return wit.Content{Kind: wit.ImageBlock, Data: i.Data, MIMEType: i.MIMEType, Extra: encoded}, err
}

func (a Audio) toContent() (wit.Content, error) {
	content, err := Image(a).toContent()
	content.Kind = wit.AudioBlock
	return content, err
}

func (r Resource) toContent() (wit.Content, error) {
	definition, err := r.toDefinition()
	return wit.Content{Kind: wit.LinkBlock, Link: definition}, err
}

func (c Contents) toContent() (wit.Content, error) {
	contents, err := c.toContents()
	return wit.Content{Kind: wit.EmbeddedBlock, Embedded: contents}, err
}

func (c Contents) toContents() (wit.Contents, error) {
	if c.URI == "" {
		return wit.Contents{}, errors.New("contents in place need a URI")
	}
	if c.Blob != nil && c.Text != "" {
		return wit.Contents{}, errors.New("contents have both Text and Blob")
	}
	encoded, err := extra{meta: c.Meta}.encode()
	payload := wit.Payload{IsBlob: c.Blob != nil, Text: c.Text, Blob: c.Blob}
	return wit.Contents{URI: c.URI, MIMEType: c.MIMEType, Payload: payload, Extra: encoded}, errors.Join(err, checkText(c.Text))
}

func convertContent(content Content) (wit.Content, error) {
	if content == nil {
		return wit.Content{}, errors.New("a Content is nil")
	}
	return content.toContent()
}

// convertAll stops at the first item that cannot be converted.
func convertAll[From, To any](items []From, convert func(From) (To, error)) ([]To, error) {
	converted := make([]To, len(items))
	for i, item := range items {
		var err error
		if converted[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return converted, nil
}
