package toolbaytest

import (
	"toolbay"
	"toolbay/ask"
	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// imports is the [wit.Host] of one request, through all its rounds.
type imports struct {
	*Host
	// given has the answers of earlier rounds.
	given  map[string]string
	state  string
	isTask bool
}

func (i *imports) object(members map[string]any) string {
	if members == nil {
		return ""
	}
	return i.encode(members)
}

func (i *imports) ClientInfo() string             { return i.object(i.Host.ClientInfo) }
func (i *imports) ClientCapabilities() string     { return i.object(i.Host.ClientCapabilities) }
func (i *imports) CanAsk(kind wit.InputKind) bool { return i.Host.CanAsk[ask.Kind(kind)] }
func (i *imports) Caller() string                 { return i.Host.Caller }
func (i *imports) Claims() string                 { return i.object(i.Host.Claims) }
func (i *imports) Answer(key string) string       { return i.given[key] }
func (i *imports) State() string                  { return i.state }
func (i *imports) Meta() string                   { return i.object(i.Host.Meta) }
func (i *imports) InTask() bool                   { return i.isTask }

func (i *imports) Option(name string) (string, bool) {
	if value, ok := i.Options[name]; ok {
		return value, true
	}
	for _, option := range i.manifest.Options {
		if option.Name == name {
			return option.Default, option.Default != ""
		}
	}
	return "", false
}

func note[T any](h *Host, list *[]T, notice T) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	*list = append(*list, notice)
}

func (i *imports) Progress(done, total float64, message string) {
	note(i.Host, &i.Host.Progress, Progress{done, total, message})
}

func (i *imports) Log(level uint8, data string) {
	// The SDK has just written it.
	parsed, _ := shape.Unmarshal[any](data, shape.Load)
	note(i.Host, &i.Logs, Log{toolbay.Level(level), parsed})
}

func (i *imports) ListChanged(kind uint8) {
	note(i.Host, &i.ChangedLists, toolbay.List(kind))
}

func (i *imports) ResourceUpdated(uri string) {
	note(i.Host, &i.UpdatedResources, uri)
}
