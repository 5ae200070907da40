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
	"strings"
	"time"
)

// Parse reads JSON text into maps, slices, strings, booleans and json.Numbers.
func Parse(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var parsed any
	if err := decoder.Decode(&parsed); err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("there is more after the JSON value")
	}
	return parsed, nil
}

// Unmarshal reads JSON text into a T.
func Unmarshal[T any](text string, use Use) (T, error) {
	var value T
	shape, err := For[T](use)
	if err != nil {
		return value, err
	}
	parsed, err := Parse(text)
	if err != nil {
		return value, err
	}
	err = shape.Decode(parsed, &value)
	return value, err
}

// Decode fills the zero value that target points to from what [Parse] returned.
func (s *Shape) Decode(parsed, target any) error {
	return whole(s.decode(parsed, reflect.ValueOf(target).Elem(), 0))
}

func (s *Shape) mismatch() error {
	if name := s.jsonType(); strings.ContainsAny(name[:1], "aio") {
		return errors.New("must be an " + name)
	}
	return errors.New("must be a " + s.jsonType())
}

func (s *Shape) decode(parsed any, target reflect.Value, depth int) error {
	if depth > deepest {
		return errTooDeep
	}
	if parsed == nil && s.Kind != Custom && (s.takesNull() || s.use.isStored()) {
		return nil
	}
	switch s.Kind {
	case Any:
		target.Set(reflect.ValueOf(loosen(parsed)))
		return nil
	case Custom:
		return decodeCustom(parsed, target)
	case Pointer:
		target.Set(reflect.New(s.Elem.Type))
		return s.Elem.decode(parsed, target.Elem(), depth)
	}
	switch parsed := parsed.(type) {
	case bool:
		if s.Kind == Bool {
			target.SetBool(parsed)
			return nil
		}
	case json.Number:
		if s.isNumeric() || s.Kind == Number {
			return s.decodeNumber(parsed, target)
		}
	case string:
		if s.IsString() {
			return s.decodeString(parsed, target)
		}
	case []any:
		if s.Kind == List {
			return s.decodeList(parsed, target, depth+1)
		}
	case map[string]any:
		if s.Kind == Map {
			return s.decodeMap(parsed, target, depth+1)
		}
		if s.Kind == Struct {
			return s.decodeStruct(parsed, target, depth+1)
		}
	}
	return s.mismatch()
}

// loosen copies a parsed value for an interface. It copies because a default is used many times.
func loosen(parsed any) any {
	switch parsed := parsed.(type) {
	case json.Number:
		return looseNumber(parsed)
	case []any:
		items := make([]any, len(parsed))
		for i, item := range parsed {
			items[i] = loosen(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(parsed))
		for name, member := range parsed {
			members[name] = loosen(member)
		}
		return members
	}
	return parsed
}

func decodeCustom(parsed any, target reflect.Value) error {
	text, err := Marshal(parsed, Save)
	if err == nil {
		err = target.Addr().Interface().(json.Unmarshaler).UnmarshalJSON([]byte(text))
	}
	if err != nil {
		return fmt.Errorf("is not valid: %w", err)
	}
	return nil
}

func (s *Shape) decodeString(text string, target reflect.Value) error {
	switch s.Kind {
	case String:
		target.SetString(text)
	case Bytes:
		bytes, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return errors.New("must be Base64")
		}
		target.SetBytes(bytes)
	case Time:
		// RFC 3339 allows a lower-case t and z, and Go does not.
		moment, err := time.Parse(time.RFC3339, strings.ToUpper(text))
		if err != nil {
			return errors.New("must be a date and time with an offset, such as 2030-01-31T09:00:00Z")
		}
		target.Set(reflect.ValueOf(moment))
	case Text:
		if err := target.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)); err != nil {
			return fmt.Errorf("is not valid: %w", err)
		}
	case Quoted:
		inner, err := Parse(text)
		if err != nil || inner == nil {
			return fmt.Errorf("%w within a string", s.Elem.mismatch())
		}
		return s.Elem.decode(inner, target, 0)
	}
	return nil
}

func (s *Shape) decodeList(items []any, target reflect.Value, depth int) error {
	if s.Type.Kind() == reflect.Slice {
		target.Set(reflect.MakeSlice(s.Type, len(items), len(items)))
	} else if len(items) != s.Type.Len() {
		return fmt.Errorf("must have %d items", s.Type.Len())
	}
	for i, item := range items {
		if err := s.Elem.decode(item, target.Index(i), depth); err != nil {
			return within(i, err)
		}
	}
	return nil
}

func (s *Shape) decodeMap(members map[string]any, target reflect.Value, depth int) error {
	target.Set(reflect.MakeMapWithSize(s.Type, len(members)))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		key := reflect.New(s.key.Type).Elem()
		if err := s.key.decodeString(name, key); err != nil {
			return within(name, fmt.Errorf("is a key that %w", err))
		}
		if target.MapIndex(key).IsValid() {
			return within(name, errors.New("is another spelling of a key that is there already"))
		}
		value := reflect.New(s.Elem.Type).Elem()
		if err := s.Elem.decode(members[name], value, depth); err != nil {
			return within(name, err)
		}
		target.SetMapIndex(key, value)
	}
	return nil
}

// decodeStruct matches names exactly. Another spelling would get past the host's check of the member.
func (s *Shape) decodeStruct(members map[string]any, target reflect.Value, depth int) error {
	for _, field := range s.Fields {
		member, isGiven := members[field.Name]
		// The host drops a null that the schema rules out, as clients send one for "not given".
		if member == nil && !field.Required() && !field.Shape.takesNull() {
			isGiven = false
		}
		if !isGiven {
			if field.Required() {
				return within(field.Name, errors.New("is required"))
			}
			if !field.HasDefault() {
				continue
			}
			member = field.fallback
		}
		if err := field.decode(member, field.reach(target), depth); err != nil {
			return within(field.Name, err)
		}
	}
	return nil
}

func (f *Field) decode(parsed any, target reflect.Value, depth int) error {
	if err := f.Shape.decode(parsed, target, depth); err != nil {
		return err
	}
	return f.check(target)
}

// reach returns the field within a struct, and makes any embedded pointer on the way.
func (f *Field) reach(value reflect.Value) reflect.Value {
	for _, i := range f.index {
		if value.Kind() == reflect.Pointer {
			if value.IsNil() {
				value.Set(reflect.New(value.Type().Elem()))
			}
			value = value.Elem()
		}
		value = value.Field(i)
	}
	return value
}
