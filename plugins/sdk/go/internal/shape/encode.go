package shape

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// ErrNotUTF8 completes a sentence about a string that JSON cannot carry.
var ErrNotUTF8 = errors.New("is not valid UTF-8; use []byte, or strings.ToValidUTF8")

// Marshal writes any value as JSON text.
func Marshal(value any, use Use) (string, error) {
	shape := Shape{Kind: Any, use: use}
	return shape.Encode(&value)
}

// Encode writes the value that source points to as JSON text.
func (s *Shape) Encode(source any) (string, error) {
	var e encoder
	err := e.encode(s, reflect.ValueOf(source).Elem(), 0)
	return string(e.out), whole(err)
}

type encoder struct {
	out []byte
	// dynamic has the shapes of the types that were found within interfaces.
	dynamic map[reflect.Type]*Shape
}

func (e *encoder) write(text string) {
	e.out = append(e.out, text...)
}

// separate writes a comma, unless a list or object has just been opened.
func (e *encoder) separate() {
	if last := e.out[len(e.out)-1]; last != '[' && last != '{' {
		e.write(",")
	}
}

func (e *encoder) encode(s *Shape, value reflect.Value, depth int) (err error) {
	if depth > deepest {
		return errTooDeep
	}
	switch s.Kind {
	case Bool:
		e.out = strconv.AppendBool(e.out, value.Bool())
	case Int:
		e.out = strconv.AppendInt(e.out, value.Int(), 10)
	case Uint:
		e.out = strconv.AppendUint(e.out, value.Uint(), 10)
	case Float:
		e.out, err = appendFloat(e.out, value.Float(), s.Type.Bits())
	case Number, Custom:
		return e.encodeCustom(value)
	case Any:
		return e.encodeAny(s, value, depth)
	case Pointer:
		if value.IsNil() {
			e.write("null")
			return nil
		}
		if s.Elem.Kind == Any {
			// An interface can hold a pointer to itself, with no list or object between.
			depth++
		}
		return e.encode(s.Elem, value.Elem(), depth)
	case List:
		return e.encodeList(s, value, depth+1)
	case Map:
		return e.encodeMap(s, value, depth+1)
	case Struct:
		return e.encodeStruct(s, value, depth+1)
	default:
		text, err := s.toString(value)
		if err != nil {
			return err
		}
		return e.encodeString(text)
	}
	return err
}

// pointerTo gives access to the methods of both a value and its pointer.
func pointerTo(value reflect.Value) any {
	if value.CanAddr() {
		return value.Addr().Interface()
	}
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	return pointer.Interface()
}

// toString is for the shapes whose JSON form is a string.
func (s *Shape) toString(value reflect.Value) (string, error) {
	switch s.Kind {
	case String:
		return value.String(), nil
	case Bytes:
		return base64.StdEncoding.EncodeToString(value.Bytes()), nil
	case Quoted:
		var inner encoder
		err := inner.encode(s.Elem, value, 0)
		return string(inner.out), err
	case Time:
		// RFC 3339 has no seconds in an offset, and cutting them off would move the instant.
		moment := value.Interface().(time.Time)
		if _, offset := moment.Zone(); offset%60 != 0 {
			value = reflect.ValueOf(moment.UTC())
		}
	}
	text, err := pointerTo(value).(encoding.TextMarshaler).MarshalText()
	if err != nil {
		return "", fmt.Errorf("cannot be written: %w", err)
	}
	return string(text), nil
}

func (e *encoder) encodeString(text string) error {
	if !utf8.ValidString(text) {
		return ErrNotUTF8
	}
	e.out = slices.Grow(e.out, len(text)+2)
	e.write(`"`)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			e.out = append(e.out, '\\', c)
		case c == '\n':
			e.write(`\n`)
		case c < ' ':
			e.out = fmt.Appendf(e.out, `\u%04x`, c)
		default:
			e.out = append(e.out, c)
		}
	}
	e.write(`"`)
	return nil
}

func (e *encoder) encodeCustom(value reflect.Value) error {
	text, err := json.Marshal(pointerTo(value))
	if err != nil {
		return fmt.Errorf("cannot be written: %w", err)
	}
	if !utf8.Valid(text) {
		return ErrNotUTF8
	}
	e.out = append(e.out, text...)
	return nil
}

func (e *encoder) encodeAny(s *Shape, value reflect.Value, depth int) error {
	if value.IsNil() {
		e.write("null")
		return nil
	}
	value = value.Elem()
	shape := e.dynamic[value.Type()]
	if shape == nil {
		use := Output
		if s.use.isStored() {
			use = Save
		}
		var err error
		if shape, err = Of(value.Type(), use); err != nil {
			return fmt.Errorf("cannot be written: %w", err)
		}
		if e.dynamic == nil {
			e.dynamic = map[reflect.Type]*Shape{}
		}
		e.dynamic[value.Type()] = shape
	}
	return e.encode(shape, value, depth)
}

// encodeList writes a nil slice as an empty list, which is what it is in Go.
func (e *encoder) encodeList(s *Shape, value reflect.Value, depth int) error {
	e.write("[")
	for i := range value.Len() {
		e.separate()
		if err := e.encode(s.Elem, value.Index(i), depth); err != nil {
			return within(i, err)
		}
	}
	e.write("]")
	return nil
}

func (e *encoder) encodeMap(s *Shape, value reflect.Value, depth int) error {
	members := make(map[string]reflect.Value, value.Len())
	for entries := value.MapRange(); entries.Next(); {
		name, err := s.key.toString(entries.Key())
		if err != nil {
			return fmt.Errorf("has a key that %w", err)
		}
		if _, isTaken := members[name]; isTaken {
			return fmt.Errorf("has two keys that are both written %q", name)
		}
		members[name] = entries.Value()
	}
	e.write("{")
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := e.encodeMember(name, s.Elem, members[name], depth); err != nil {
			return err
		}
	}
	e.write("}")
	return nil
}

func (e *encoder) encodeStruct(s *Shape, value reflect.Value, depth int) error {
	e.write("{")
	for _, field := range s.Fields {
		member, isThere := field.find(value)
		if !isThere || field.leavesOut(member) {
			continue
		}
		if err := field.check(member); err != nil {
			return within(field.Name, err)
		}
		if err := e.encodeMember(field.Name, field.Shape, member, depth); err != nil {
			return err
		}
	}
	e.write("}")
	return nil
}

func (e *encoder) encodeMember(name string, s *Shape, value reflect.Value, depth int) error {
	e.separate()
	if err := e.encodeString(name); err != nil {
		return fmt.Errorf("has a key that %w", err)
	}
	e.write(":")
	if err := e.encode(s, value, depth); err != nil {
		return within(name, err)
	}
	return nil
}

// find returns the field within a struct, unless an embedded pointer on the way is nil.
func (f *Field) find(value reflect.Value) (reflect.Value, bool) {
	for _, i := range f.index {
		if value = reflect.Indirect(value); !value.IsValid() {
			return value, false
		}
		value = value.Field(i)
	}
	return value, true
}

// leavesOut reports whether a member is not written. One with a default always is, since its
// absence would stand for the default.
func (f *Field) leavesOut(value reflect.Value) bool {
	if f.HasDefault() {
		return false
	}
	if f.Shape.Kind == Pointer && value.IsNil() {
		return true
	}
	return f.omitEmpty && isEmpty(value) || f.omitZero && isZero(value)
}

func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice:
		return value.Len() == 0
	case reflect.Struct:
		return false
	}
	return value.IsZero()
}

func isZero(value reflect.Value) bool {
	if own, ok := pointerTo(reflect.Indirect(value)).(interface{ IsZero() bool }); ok {
		return own.IsZero()
	}
	return value.IsZero()
}
