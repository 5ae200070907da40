// Package shape gives a Go type its JSON form: a schema, a decoder and an encoder that agree.
//
// Names and embedding follow encoding/json. The values do not go through it, because it changes
// some in silence: it matches keys in any case, writes a nil slice as null, rounds large numbers in
// an interface and replaces invalid UTF-8. It also refuses 5.0 for an integer.
package shape

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
)

// Kind is the JSON form of a type.
type Kind uint8

// The kinds of shape.
const (
	Bool Kind = iota
	Int
	Uint
	Float
	Number // json.Number
	String
	Bytes  // Base64
	Time   // RFC 3339
	Text   // a type that has MarshalText or UnmarshalText
	Quoted // a number or boolean within a string, for the option ",string"
	Custom // a type that has MarshalJSON or UnmarshalJSON
	Any
	Pointer
	List
	Map
	Struct
)

// Use says what a shape is for. A type may have a method for one direction only.
type Use uint8

// The uses of a shape. Stored values ignore all tags but json, and may lack any member, so that
// they still load after their type has changed.
const (
	Input Use = iota
	Output
	Load
	Save
)

func (use Use) decodes() bool  { return use == Input || use == Load }
func (use Use) isStored() bool { return use == Load || use == Save }

// Shape is the JSON form of one type.
type Shape struct {
	Kind Kind
	Type reflect.Type
	// Elem is what a Pointer, List, Map or Quoted holds.
	Elem *Shape
	// Fields are those of a Struct.
	Fields []*Field
	key    *Shape
	use    Use
}

// For returns the shape of T, or says why it has none.
func For[T any](use Use) (*Shape, error) {
	return Of(reflect.TypeFor[T](), use)
}

// Of returns the shape of a type, or says why it has none.
func Of(typ reflect.Type, use Use) (*Shape, error) {
	b := builder{use: use, known: map[reflect.Type]*Shape{}}
	shape, err := b.build(typ)
	if err != nil {
		return nil, err
	}
	// Tags hold values, which can be read only once every shape is whole.
	for _, field := range b.fields {
		if err := field.readTags(); err != nil {
			return nil, field.blame(err)
		}
	}
	for _, field := range b.fields {
		if err := field.checkDefault(); err != nil {
			return nil, field.blame(err)
		}
	}
	return shape, nil
}

// Base returns what a pointer points to, and any other shape itself.
func (s *Shape) Base() *Shape {
	if s.Kind == Pointer {
		return s.Elem
	}
	return s
}

// IsString reports whether the JSON form is a string.
func (s *Shape) IsString() bool {
	return s.jsonType() == "string"
}

// IsScalar reports whether the JSON form is a string, a number or a boolean.
func (s *Shape) IsScalar() bool {
	return s.Kind <= Quoted
}

// IsObject reports whether the JSON form is an object.
func (s *Shape) IsObject() bool {
	return s.Kind == Struct || s.Kind == Map
}

// IsFree reports whether the JSON form may be anything.
func (s *Shape) IsFree() bool {
	return s.Kind == Any || s.Kind == Custom
}

func (s *Shape) takesNull() bool {
	return s.Kind == Pointer || s.IsFree()
}

type builder struct {
	use    Use
	known  map[reflect.Type]*Shape
	fields []*Field
}

func (b *builder) build(typ reflect.Type) (*Shape, error) {
	if shape := b.known[typ]; shape != nil {
		return shape, nil
	}
	kind, err := b.kindOf(typ)
	if err != nil {
		return nil, err
	}
	shape := &Shape{Kind: kind, Type: typ, use: b.use}
	b.known[typ] = shape
	switch kind {
	case Pointer, List:
		shape.Elem, err = b.build(typ.Elem())
	case Map:
		if shape.key, err = b.keyOf(typ.Key()); err == nil {
			shape.Elem, err = b.build(typ.Elem())
		}
	case Struct:
		shape.Fields, err = b.fieldsOf(typ)
	}
	return shape, err
}

func implements[Interface any](typ reflect.Type) bool {
	return reflect.PointerTo(typ).Implements(reflect.TypeFor[Interface]())
}

func (b *builder) hasJSONMethod(typ reflect.Type) bool {
	if b.use.decodes() {
		return implements[json.Unmarshaler](typ)
	}
	return implements[json.Marshaler](typ)
}

func (b *builder) hasTextMethod(typ reflect.Type) bool {
	if b.use.decodes() {
		return implements[encoding.TextUnmarshaler](typ)
	}
	return implements[encoding.TextMarshaler](typ)
}

func (b *builder) hasMethod(typ reflect.Type) bool {
	// Looking for methods is slow, and a built-in type has none.
	if typ.PkgPath() == "" && typ.Kind() != reflect.Struct {
		return false
	}
	return b.hasJSONMethod(typ) || b.hasTextMethod(typ)
}

func (b *builder) kindOf(typ reflect.Type) (Kind, error) {
	switch {
	case typ == reflect.TypeFor[time.Time]():
		return Time, nil
	case typ == reflect.TypeFor[json.Number]():
		return Number, nil
	case b.hasMethod(typ) && b.hasJSONMethod(typ):
		return Custom, nil
	case b.hasMethod(typ):
		return Text, nil
	}
	switch typ.Kind() {
	case reflect.Bool:
		return Bool, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return Int, nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return Uint, nil
	case reflect.Float32, reflect.Float64:
		return Float, nil
	case reflect.String:
		return String, nil
	case reflect.Interface:
		if b.use.decodes() && typ.NumMethod() > 0 {
			return 0, fmt.Errorf("%s is an interface with methods, which JSON cannot fill; use a struct or any", typ)
		}
		return Any, nil
	case reflect.Pointer:
		if typ.Elem().Kind() == reflect.Pointer {
			return 0, fmt.Errorf("%s points to a pointer, and JSON has only one null", typ)
		}
		return Pointer, nil
	case reflect.Slice:
		if typ.Elem().Kind() == reflect.Uint8 && !b.hasMethod(typ.Elem()) {
			return Bytes, nil
		}
		return List, nil
	case reflect.Array:
		return List, nil
	case reflect.Map:
		return Map, nil
	case reflect.Struct:
		return Struct, nil
	}
	return 0, fmt.Errorf("%s has no JSON form", typ)
}

// keyOf returns a shape whose JSON form is a string.
func (b *builder) keyOf(typ reflect.Type) (*Shape, error) {
	key := &Shape{Type: typ, use: b.use}
	switch zero := reflect.Zero(typ); {
	case typ.Kind() == reflect.String:
		key.Kind = String
	case b.hasTextMethod(typ):
		key.Kind = Text
	case zero.CanInt():
		key.Kind, key.Elem = Quoted, &Shape{Kind: Int, Type: typ, use: b.use}
	case zero.CanUint():
		key.Kind, key.Elem = Quoted, &Shape{Kind: Uint, Type: typ, use: b.use}
	default:
		return nil, errors.New("the keys of a map must be strings, integers or text, not " + typ.String())
	}
	return key, nil
}
