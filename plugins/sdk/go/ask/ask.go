// Package ask puts questions to the client: its user, its model or its workspace.
//
// Each function returns the answer if the client has given it. If not, it returns [ErrWaiting].
// Return that like any error: the host then asks, and runs your function again from its top. Wrap
// what must not happen twice in toolbay.Once. To ask several things in one round, make all the
// calls before you return.
//
// A key names its question, and must be the same in every round.
package ask

import (
	"context"
	"fmt"
	"strings"

	"toolbay/internal/call"
	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// ErrWaiting says that a question has no answer yet.
var ErrWaiting = call.ErrWaiting

// Kind is what a client can be asked for.
type Kind uint8

// The kinds of question.
const (
	KindForm Kind = iota
	KindURL
	KindSampling
	KindRoots
)

// Can reports whether the client can answer, and the operator allows, a kind of question. Asking
// regardless ends the call with an error that says what is missing.
func Can(ctx context.Context, kind Kind) bool {
	return kind <= KindRoots && call.From(ctx).Host.CanAsk(wit.InputKind(kind))
}

type object = map[string]any

// request hands the answer to accept. One that does not fit counts as none, and is asked for again.
func request[Answer any](ctx context.Context, key string, kind wit.InputKind, params any, accept func(Answer) bool) error {
	round := call.From(ctx)
	if text := round.Host.Answer(key); text != "" {
		if answer, err := shape.Unmarshal[Answer](text, shape.Input); err == nil && accept(answer) {
			return nil
		}
	}
	encoded, err := shape.Marshal(params, shape.Output)
	if err != nil {
		return fmt.Errorf("the question %q: %w", key, err)
	}
	round.Ask(wit.InputRequest{Key: key, Kind: kind, Params: encoded})
	return ErrWaiting
}

// URL asks the user to open a page, and reports whether they agreed to. It needs
// toolbay.FeatureURLElicitation.
func URL(ctx context.Context, key, message, url string) (agreed bool, err error) {
	err = request(ctx, key, wit.URL, object{"message": message, "url": url}, func(answer elicited) bool {
		agreed = answer.Action == "accept"
		return true
	})
	return agreed, err
}

// Sample asks the client's model for text. It needs toolbay.FeatureSampling.
func Sample(ctx context.Context, key, prompt string, maxTokens int) (string, error) {
	message := object{"role": "user", "content": object{"type": "text", "text": prompt}}
	result, err := SampleWith(ctx, key, object{"messages": []any{message}, "maxTokens": maxTokens})
	blocks, isList := result["content"].([]any)
	if !isList {
		blocks = []any{result["content"]}
	}
	var all strings.Builder
	for _, block := range blocks {
		members, _ := block.(object)
		text, _ := members["text"].(string)
		all.WriteString(text)
	}
	return all.String(), err
}

// SampleWith is like [Sample], with all the parameters and the whole result of
// sampling/createMessage. The parameters are a struct or a map.
func SampleWith(ctx context.Context, key string, params any) (result map[string]any, err error) {
	err = request(ctx, key, wit.Sampling, params, func(answer object) bool {
		if answer["content"] != nil {
			result = answer
		}
		return result != nil
	})
	return result, err
}

// Root is a folder of the client's workspace. Knowing of it grants no access to it.
type Root struct {
	// URI starts with file://.
	URI string `json:"uri"`
	// Name is a name for people, or empty.
	Name string `json:"name,omitempty"`
}

// Roots asks for the client's workspace folders. It needs toolbay.FeatureRoots.
func Roots(ctx context.Context, key string) (roots []Root, err error) {
	type listed struct {
		Roots []Root `json:"roots"`
	}
	err = request(ctx, key, wit.Roots, object{}, func(answer listed) bool {
		roots = answer.Roots
		return true
	})
	return roots, err
}
