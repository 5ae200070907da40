package toolbaytest

import (
	"errors"
	"fmt"

	"toolbay/ask"
	"toolbay/internal/wit"
)

// Question is one thing that the plugin asked.
type Question struct {
	Key  string
	Kind ask.Kind
	// Params are those of MCP's request, such as "message" and "requestedSchema".
	Params map[string]any
}

// The kinds of protocol error, for errors.Is.
var (
	ErrInvalidParams = errors.New("invalid params")
	ErrNotFound      = errors.New("not found")
	ErrInternal      = errors.New("internal error")
)

// Answer gives the client's whole result for the question with this key, in every later call.
func (h *Host) Answer(key string, result any) {
	h.t.Helper()
	h.answers[key] = h.encode(result)
}

// Accept has the user fill in a form with a struct or map, or with nil agree to open a page.
func (h *Host) Accept(key string, fields any) {
	h.t.Helper()
	h.Answer(key, map[string]any{"action": "accept", "content": fields})
}

// Confirm has the user answer ask.Confirm.
func (h *Host) Confirm(key string, yes bool) {
	h.Accept(key, map[string]bool{"confirm": yes})
}

// Decline has the user decline a form or a page.
func (h *Host) Decline(key string) {
	h.Answer(key, map[string]string{"action": "decline"})
}

func toError(failure *wit.Failure) error {
	if failure == nil {
		return nil
	}
	kinds := []error{wit.InvalidParams: ErrInvalidParams, wit.NotFound: ErrNotFound, wit.Internal: ErrInternal}
	return fmt.Errorf("%w: %s", kinds[failure.Kind], failure.Message)
}

// begin returns the imports of a new request, unless the host would refuse it.
func (h *Host) begin() (*imports, error) {
	request := &imports{Host: h, given: map[string]string{}}
	for _, option := range h.manifest.Options {
		if _, isSet := request.Option(option.Name); option.Required && !isSet {
			return nil, fmt.Errorf("%w: the required option %q has no value", ErrInternal, option.Name)
		}
	}
	return request, nil
}

// play runs rounds until one has a result.
func play[T any](h *Host, isTask bool, round func(wit.Host) (T, *wit.Interruption)) (T, error) {
	h.t.Helper()
	var none T
	request, err := h.begin()
	if err != nil {
		return none, err
	}
	request.isTask = isTask
	for {
		value, interrupted := round(request)
		if interrupted == nil {
			return value, nil
		}
		request.state = interrupted.State
		switch interrupted.Kind {
		case wit.Fail:
			return none, toError(&interrupted.Failure)
		case wit.ContinueAsTask:
			request.isTask = true
		case wit.Ask:
			if err := request.answerAll(interrupted.Requests); err != nil {
				return none, err
			}
		}
	}
}

func (i *imports) answerAll(requests []wit.InputRequest) error {
	i.t.Helper()
	var questions []Question
	for _, request := range requests {
		if !i.CanAsk(request.Kind) {
			return fmt.Errorf("%w: the client cannot answer the question %q", ErrInternal, request.Key)
		}
		answer, isKnown := i.answers[request.Key]
		if !isKnown {
			i.t.Fatalf("the test has no answer to the question %q: %s", request.Key, request.Params)
		}
		if _, wasGiven := i.given[request.Key]; wasGiven {
			i.t.Fatalf("the answer %s does not fit the question %q: %s", answer, request.Key, request.Params)
		}
		i.given[request.Key] = answer
		questions = append(questions, Question{request.Key, ask.Kind(request.Kind), parseObject(request.Params)})
	}
	note(i.Host, &i.Asked, questions)
	return nil
}
