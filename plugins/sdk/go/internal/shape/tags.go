package shape

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// Tags holds what a field's tags say, beside its name.
type Tags struct {
	Title, Description string
	// fallback is the default, as [Parse] returns it.
	fallback any
	// choices are the values that the field, or each item of its list, may have.
	choices []reflect.Value
	// least and most bound a number, or the length of a string or list.
	least, most reflect.Value
}

// HasDefault reports whether an absent member gets a value.
func (t *Tags) HasDefault() bool {
	return t.fallback != nil
}

// HasChoices reports whether the field has an enum.
func (t *Tags) HasChoices() bool {
	return len(t.choices) > 0
}

// descriptionOf also reads the tag with which the official MCP SDK for Go describes a field. Other
// libraries fill that tag with settings, as in "minimum=1,description=A count", which that SDK tells
// from a description by the = in the first word.
func descriptionOf(tag reflect.StructTag) string {
	if text, ok := tag.Lookup("description"); ok {
		return text
	}
	text := tag.Get("jsonschema")
	if first, _, _ := strings.Cut(text, " "); !strings.Contains(first, "=") {
		return text
	}
	return ""
}

func (f *Field) readTags() (err error) {
	tag := f.declared.Tag
	f.Title = tag.Get("title")
	f.Description = descriptionOf(tag)
	if text, ok := tag.Lookup("default"); ok {
		if f.fallback, err = f.Shape.fromText(text); err != nil {
			return fmt.Errorf("its default %w", err)
		}
		if f.fallback == nil {
			return errors.New("its default is null, which a pointer has without the tag")
		}
	}
	if text, ok := tag.Lookup("enum"); ok {
		if f.choices, err = f.readChoices(text); err != nil {
			return fmt.Errorf("its enum %w", err)
		}
	}
	if f.least, err = f.readBound("min"); err != nil {
		return err
	}
	if f.most, err = f.readBound("max"); err != nil {
		return err
	}
	if f.least.IsValid() && f.most.IsValid() && compare(f.least, f.most) > 0 {
		return errors.New("its min is above its max")
	}
	return nil
}

func (f *Field) checkDefault() error {
	if !f.HasDefault() {
		return nil
	}
	// A result's type may have no way to be decoded, so only what needs none is tried.
	if !f.Shape.use.decodes() && !f.Shape.Base().isPlain() {
		return nil
	}
	if err := f.decode(f.fallback, reflect.New(f.Shape.Type).Elem(), 0); err != nil {
		return fmt.Errorf("its default is wrong: %w", err)
	}
	return nil
}

func (s *Shape) isPlain() bool {
	return s.Kind <= String
}

func (s *Shape) isNumeric() bool {
	return s.Kind == Int || s.Kind == Uint || s.Kind == Float
}

// chosen returns the shape that the field's enum applies to.
func (f *Field) chosen() *Shape {
	base := f.Shape.Base()
	if base.Kind == List {
		return base.Elem
	}
	return base
}

func (f *Field) readChoices(list string) ([]reflect.Value, error) {
	shape := f.chosen()
	if shape.Kind != String && !shape.isNumeric() {
		return nil, fmt.Errorf("needs strings or numbers, not %s", shape.Type)
	}
	var choices []reflect.Value
	for text := range strings.SplitSeq(list, ",") {
		choice, err := shape.literal(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("has %q, which is no %s", text, shape.Type)
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

func (f *Field) readBound(name string) (reflect.Value, error) {
	text, ok := f.declared.Tag.Lookup(name)
	if !ok {
		return reflect.Value{}, nil
	}
	shape := f.Shape.Base()
	if shape.Kind == String || shape.Type.Kind() == reflect.Slice && shape.Kind == List {
		shape = &Shape{Kind: Uint, Type: reflect.TypeFor[uint]()}
	} else if !shape.isNumeric() {
		return reflect.Value{}, fmt.Errorf("its %s needs a number, a string or a slice, not %s", name, shape.Type)
	}
	bound, err := shape.literal(text)
	if err != nil {
		return bound, fmt.Errorf("its %s is %q, which is no %s", name, text, shape.Type)
	}
	return bound, nil
}

func (s *Shape) literal(text string) (reflect.Value, error) {
	value := reflect.New(s.Type).Elem()
	parsed, err := s.fromText(text)
	if err != nil {
		return value, err
	}
	return value, s.decode(parsed, value, 0)
}

// check holds a field's value to its enum, min and max.
func (f *Field) check(value reflect.Value) error {
	if f.Shape.Kind == Pointer {
		if value.IsNil() {
			return nil
		}
		value = value.Elem()
	}
	if err := f.checkChoices(value); err != nil {
		return err
	}
	if !f.least.IsValid() && !f.most.IsValid() {
		return nil
	}
	measure, unit := value, ""
	switch f.Shape.Base().Kind {
	case String:
		measure, unit = reflect.ValueOf(uint(utf8.RuneCountInString(value.String()))), " characters long"
	case List:
		measure, unit = reflect.ValueOf(uint(value.Len())), " items long"
	}
	if f.least.IsValid() && compare(measure, f.least) < 0 {
		return fmt.Errorf("must be at least %s%s", f.declared.Tag.Get("min"), unit)
	}
	if f.most.IsValid() && compare(measure, f.most) > 0 {
		return fmt.Errorf("must be at most %s%s", f.declared.Tag.Get("max"), unit)
	}
	return nil
}

func (f *Field) checkChoices(value reflect.Value) error {
	if !f.HasChoices() {
		return nil
	}
	wrong := errors.New("must be one of " + f.declared.Tag.Get("enum"))
	if f.Shape.Base().Kind != List {
		if !slices.ContainsFunc(f.choices, value.Equal) {
			return wrong
		}
		return nil
	}
	for i := range value.Len() {
		if !slices.ContainsFunc(f.choices, value.Index(i).Equal) {
			return within(i, wrong)
		}
	}
	return nil
}

// compare orders two numbers of one type.
func compare(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	}
	return cmp.Compare(a.Float(), b.Float())
}
