package toolbay

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// Result is a tool's result, for when a simpler type will not do.
type Result struct {
	// Content is what the model reads. If it is empty, the host repeats Structured as text.
	Content []Content
	// Structured is a struct or map, or nil.
	Structured any
	// IsError says that the tool failed, in a way that the model should read about.
	IsError bool
	Meta    map[string]any
}

func (r Result) convert() (result wit.ToolResult, err error) {
	result.IsError = r.IsError
	if result.Content, err = convertAll(r.Content, convertContent); err != nil {
		return result, err
	}
	if r.Structured != nil {
		if result.Structured, err = shape.Marshal(r.Structured, shape.Output); err != nil {
			return result, err
		}
		if result.Structured[0] != '{' {
			return result, errors.New("its Structured is no JSON object")
		}
	}
	result.Extra, err = extra{meta: r.Meta}.encode()
	return result, err
}

// resultForm is how a tool's type becomes its result.
type resultForm int

const (
	// asItself is for the types that [asResult] takes, and for interfaces.
	asItself resultForm = iota
	asText
	asObject
	asMember
)

// results is the type that a tool returns.
type results struct {
	typ  reflect.Type
	once sync.Once
	form resultForm
	// shape is that of the structured content or the text. It is nil for asItself.
	shape *shape.Shape
	err   error
}

func resultsOf[Out any]() *results {
	return &results{typ: reflect.TypeFor[Out]()}
}

func (r *results) prepare() error {
	r.once.Do(func() {
		if _, ok := asResult(reflect.Zero(r.typ).Interface()); ok {
			return
		}
		if r.typ.Kind() == reflect.Slice && r.typ.Elem().Implements(reflect.TypeFor[Content]()) {
			r.err = fmt.Errorf("its result is a %s; return a []toolbay.Content", r.typ)
			return
		}
		r.shape, r.err = shape.Of(r.typ, shape.Output)
		switch {
		case r.err != nil:
			r.err = fmt.Errorf("its result: %w", r.err)
		case r.shape.Base().IsObject():
			r.form = asObject
		case r.shape.Kind <= shape.String:
			r.form = asText
		default:
			r.form = asMember
			r.shape = r.shape.AsMember("result")
		}
	})
	return r.err
}

// asResult takes the types that say themselves what the result is.
func asResult(out any) (Result, bool) {
	switch out := out.(type) {
	case nil, struct{}:
		return Result{}, true
	case string:
		return Result{Content: []Content{Text{Text: out}}}, true
	case Result:
		return out, true
	case *Result:
		if out == nil {
			return Result{}, true
		}
		return *out, true
	case Content:
		return Result{Content: []Content{out}}, true
	case []Content:
		return Result{Content: out}, true
	}
	return Result{}, false
}

// schema returns the output schema, if there is one.
func (r *results) schema() (string, error) {
	if err := r.prepare(); err != nil || r.form == asItself || r.form == asText {
		return "", err
	}
	return r.shape.Schema()
}

// convert takes a pointer to what the function returned.
func (r *results) convert(pointer any) (wit.ToolResult, error) {
	if err := r.prepare(); err != nil {
		return wit.ToolResult{}, err
	}
	value := reflect.ValueOf(pointer).Elem()
	switch r.form {
	case asItself:
		if result, ok := asResult(value.Interface()); ok {
			return result.convert()
		}
		// The value within an interface decides.
		inner := reflect.New(value.Elem().Type())
		inner.Elem().Set(value.Elem())
		return (&results{typ: value.Elem().Type()}).convert(inner.Interface())
	case asText:
		if r.shape.Kind == shape.String {
			return Result{Content: []Content{Text{Text: value.String()}}}.convert()
		}
		text, err := r.shape.Encode(pointer)
		return wit.ToolResult{Content: []wit.Content{{Kind: wit.TextBlock, Text: text}}}, err
	case asObject:
		if value.Kind() == reflect.Pointer && value.IsNil() {
			return wit.ToolResult{}, errors.New("the function returned nil and no error")
		}
	}
	structured, err := r.shape.Encode(pointer)
	return wit.ToolResult{Structured: structured}, err
}
