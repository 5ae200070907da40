package toolbay

import (
	"fmt"
	"reflect"
	"sync"

	"toolbay/internal/shape"
)

// arguments is the type that a tool, template or prompt takes.
type arguments struct {
	shape func() (*shape.Shape, error)
}

func argumentsOf[In any]() *arguments {
	return &arguments{sync.OnceValues(func() (*shape.Shape, error) { return objectShape(reflect.TypeFor[In]()) })}
}

func objectShape(typ reflect.Type) (*shape.Shape, error) {
	in, err := shape.Of(typ, shape.Input)
	if err != nil {
		return nil, fmt.Errorf("its arguments: %w", err)
	}
	if in.Base().Kind == shape.Custom || in.Base().Kind == shape.Text {
		return nil, fmt.Errorf("its arguments are a %s, whose own Unmarshal method hides their names", typ)
	}
	if !in.Base().IsObject() {
		return nil, fmt.Errorf("its arguments must be a struct with a field for each, or a map, not %s", typ)
	}
	return in, nil
}

func (a *arguments) decode(given string, target any, decode func(*shape.Shape, any, any) error) error {
	in, err := a.shape()
	if err != nil {
		return err
	}
	parsed, err := shape.Parse(given)
	if err == nil {
		err = decode(in, parsed, target)
	}
	if err != nil {
		return InvalidParams("Invalid arguments: %w", err)
	}
	return nil
}
