package shape

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// schema is a JSON Schema, in the plain form that every client accepts.
type schema struct {
	Ref                  string             `json:"$ref,omitempty"`
	Type                 string             `json:"type,omitempty"`
	AnyOf                []*schema          `json:"anyOf,omitempty"`
	Title                string             `json:"title,omitempty"`
	Description          string             `json:"description,omitempty"`
	Format               string             `json:"format,omitempty"`
	ContentEncoding      string             `json:"contentEncoding,omitempty"`
	Enum                 []any              `json:"enum,omitempty"`
	Default              any                `json:"default,omitempty"`
	Minimum              any                `json:"minimum,omitempty"`
	Maximum              any                `json:"maximum,omitempty"`
	MinLength            any                `json:"minLength,omitempty"`
	MaxLength            any                `json:"maxLength,omitempty"`
	Items                *schema            `json:"items"`
	MinItems             any                `json:"minItems,omitempty"`
	MaxItems             any                `json:"maxItems,omitempty"`
	Properties           *properties        `json:"properties"`
	Required             []string           `json:"required,omitempty"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Definitions          map[string]*schema `json:"$defs,omitempty"`
}

type property struct {
	name   string
	schema *schema
}

// properties keeps the order of the fields, in which models read them and forms show them.
type properties []property

func (all properties) MarshalJSON() ([]byte, error) {
	var e encoder
	e.write("{")
	for _, one := range all {
		var value any = one.schema
		if err := e.encodeMember(one.name, &Shape{Kind: Any, use: Save}, reflect.ValueOf(&value).Elem(), 0); err != nil {
			return nil, err
		}
	}
	e.write("}")
	return e.out, nil
}

func (s *Shape) jsonType() string {
	switch s.Kind {
	case Bool:
		return "boolean"
	case Int, Uint:
		return "integer"
	case Float, Number:
		return "number"
	case String, Bytes, Time, Text, Quoted:
		return "string"
	case List:
		return "array"
	case Map, Struct:
		return "object"
	}
	return ""
}

// Schema returns the JSON Schema of a shape that is an object, or a pointer to one.
func (s *Shape) Schema() (string, error) {
	g := generator{names: map[*Shape]string{}, definitions: map[string]*schema{}}
	root := g.inline(s.Base())
	root.Definitions = g.definitions
	return Marshal(root, Save)
}

type generator struct {
	names       map[*Shape]string
	definitions map[string]*schema
}

// of refers to a type that holds itself, and inlines every other.
func (g *generator) of(s *Shape) *schema {
	if s.Type.Name() == "" || !s.leadsTo(s, map[*Shape]bool{}) {
		return g.inline(s)
	}
	name, isDefined := g.names[s]
	if !isDefined {
		name = g.freeName(s)
		g.names[s] = name
		// The name is taken before the definition is made, which may need others.
		g.definitions[name] = nil
		g.definitions[name] = g.inline(s)
	}
	return &schema{Ref: "#/$defs/" + name}
}

func (s *Shape) leadsTo(goal *Shape, seen map[*Shape]bool) bool {
	leads := func(next *Shape) bool {
		if next == nil || seen[next] {
			return false
		}
		seen[next] = true
		return next == goal || next.leadsTo(goal, seen)
	}
	return leads(s.Elem) || slices.ContainsFunc(s.Fields, func(field *Field) bool { return leads(field.Shape) })
}

// freeName makes a name that needs no escaping in a reference. A generic type's has brackets.
func (g *generator) freeName(s *Shape) string {
	stem, _, _ := strings.Cut(s.Type.Name(), "[")
	stem = strings.Map(func(r rune) rune {
		if r > 'z' {
			return '_'
		}
		return r
	}, stem)
	name := stem
	for number := 2; ; number++ {
		if _, isTaken := g.definitions[name]; !isTaken {
			return name
		}
		name = stem + strconv.Itoa(number)
	}
}

func orNull(inner *schema) *schema {
	return &schema{AnyOf: []*schema{inner, {Type: "null"}}}
}

func (g *generator) inline(s *Shape) *schema {
	made := &schema{Type: s.jsonType()}
	switch s.Kind {
	case Int, Uint:
		// The bounds of 64 bits would only be noise, and clients in JavaScript would round them.
		least, greatest := s.integerRange()
		if s.Kind == Uint || s.Type.Bits() < 64 {
			made.Minimum = least
		}
		if s.Type.Bits() < 64 {
			made.Maximum = greatest
		}
	case Bytes:
		made.ContentEncoding = "base64"
	case Time:
		made.Format = "date-time"
	case Pointer:
		if !s.Elem.IsFree() {
			return orNull(g.of(s.Elem))
		}
	case List:
		made.Items = g.of(s.Elem)
		if s.Type.Kind() == reflect.Array {
			made.MinItems, made.MaxItems = s.Type.Len(), s.Type.Len()
		}
	case Map:
		made.Properties = &properties{}
		made.AdditionalProperties = g.of(s.Elem)
	case Struct:
		made.Properties = &properties{}
		for _, field := range s.Fields {
			*made.Properties = append(*made.Properties, property{field.Name, g.ofField(field)})
			if field.Required() {
				made.Required = append(made.Required, field.Name)
			}
		}
	}
	return made
}

// anything spells out every type, since some clients reject a property that has none.
func anything() *schema {
	return &schema{AnyOf: []*schema{
		{Type: "string"},
		{Type: "number"},
		{Type: "boolean"},
		{Type: "object", Properties: &properties{}},
		{Type: "array", Items: &schema{}},
		{Type: "null"},
	}}
}

func (g *generator) ofField(field *Field) *schema {
	made := anything()
	if base := field.Shape.Base(); !base.IsFree() {
		made = g.of(base)
		field.constrain(made)
		if field.Nullable() {
			made = orNull(made)
		}
	}
	made.Title, made.Description, made.Default = field.Title, field.Description, field.fallback
	return made
}

// constrain adds the field's enum, min and max.
func (f *Field) constrain(made *schema) {
	chosen, least, most := made, &made.Minimum, &made.Maximum
	switch f.Shape.Base().Kind {
	case String:
		least, most = &made.MinLength, &made.MaxLength
	case List:
		chosen, least, most = made.Items, &made.MinItems, &made.MaxItems
	}
	for _, choice := range f.choices {
		chosen.Enum = append(chosen.Enum, choice.Interface())
	}
	if f.least.IsValid() {
		*least = f.least.Interface()
	}
	if f.most.IsValid() {
		*most = f.most.Interface()
	}
}
