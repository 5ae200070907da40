package shape

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Field is one member of a struct's JSON object.
type Field struct {
	Name  string
	Shape *Shape
	Tags

	owner    reflect.Type
	declared reflect.StructField
	// index leads to the field through any embedded structs.
	index               []int
	isNamedByTag        bool
	omitEmpty, omitZero bool
	isQuoted            bool
	// behindPointer is true within an embedded pointer, whose members are absent when it is nil.
	behindPointer bool
}

// Required reports whether the member is in every object.
func (f *Field) Required() bool {
	if f.Shape.use.isStored() || f.behindPointer || f.HasDefault() {
		return false
	}
	return f.Shape.Kind != Pointer && f.Shape.Kind != Any && !f.omitEmpty && !f.omitZero
}

// Nullable reports whether null and absence differ for a pointer, which they do if it has a default.
func (f *Field) Nullable() bool {
	return f.Shape.Kind == Pointer && f.HasDefault()
}

// AsMember returns the shape of an object that has a value of this shape as its only member.
// It is for encoding, and takes the value itself.
func (s *Shape) AsMember(name string) *Shape {
	return &Shape{Kind: Struct, Type: s.Type, Fields: []*Field{{Name: name, Shape: s}}, use: s.use}
}

func (f *Field) blame(err error) error {
	owner := f.owner.Name()
	if owner != "" {
		owner += "."
	}
	return fmt.Errorf("the field %s%s: %w", owner, f.declared.Name, err)
}

func (b *builder) fieldsOf(typ reflect.Type) ([]*Field, error) {
	candidates, err := b.collect(typ, &Field{}, nil)
	if err != nil {
		return nil, err
	}
	var fields []*Field
	for _, field := range candidates {
		if slices.ContainsFunc(candidates, field.isHiddenBy) {
			continue
		}
		if slices.ContainsFunc(fields, func(other *Field) bool { return other.Name == field.Name }) {
			return nil, field.blame(fmt.Errorf("another field is also named %q", field.Name))
		}
		if field.Shape, err = b.shapeOf(field); err != nil {
			return nil, field.blame(err)
		}
		fields = append(fields, field)
	}
	if len(fields) == 0 && hasUnexportedField(typ) {
		return nil, fmt.Errorf("%s has no exported field; start the names of its fields with capitals", typ)
	}
	if !b.use.isStored() {
		b.fields = append(b.fields, fields...)
	}
	return fields, nil
}

func hasUnexportedField(typ reflect.Type) bool {
	for i := range typ.NumField() {
		if field := typ.Field(i); !field.IsExported() && !field.Anonymous && field.Name != "_" {
			return true
		}
	}
	return false
}

// isHiddenBy follows encoding/json: the least deeply embedded field has a name, and of equals the
// one that has it by a tag.
func (f *Field) isHiddenBy(other *Field) bool {
	if other.Name != f.Name {
		return false
	}
	if len(other.index) != len(f.index) {
		return len(other.index) < len(f.index)
	}
	return other.isNamedByTag && !f.isNamedByTag
}

// collect lists the fields of a struct, with those of embedded structs in their places.
func (b *builder) collect(typ reflect.Type, parent *Field, enclosing []reflect.Type) ([]*Field, error) {
	if slices.Contains(enclosing, typ) {
		return nil, nil
	}
	var fields []*Field
	for i := range typ.NumField() {
		declared := typ.Field(i)
		if declared.Tag.Get("json") == "-" {
			continue
		}
		field := newField(typ, declared, parent)
		embedded := field.embeddedStruct()
		isPointer := declared.Type.Kind() == reflect.Pointer
		switch {
		case embedded != nil && isPointer && !declared.IsExported() && b.use.decodes():
			return nil, field.blame(fmt.Errorf("a pointer to an unexported struct cannot be set; embed %s itself", embedded.Name()))
		case embedded != nil:
			field.behindPointer = field.behindPointer || isPointer
			inner, err := b.collect(embedded, field, append(enclosing, typ))
			if err != nil {
				return nil, err
			}
			fields = append(fields, inner...)
		case declared.IsExported():
			fields = append(fields, field)
		case field.isNamedByTag || descriptionOf(declared.Tag) != "":
			return nil, field.blame(errors.New("it has tags but is not exported; start its name with a capital"))
		}
	}
	return fields, nil
}

func newField(owner reflect.Type, declared reflect.StructField, parent *Field) *Field {
	options := strings.Split(declared.Tag.Get("json"), ",")
	field := &Field{
		Name:          options[0],
		owner:         owner,
		declared:      declared,
		index:         slices.Concat(parent.index, declared.Index),
		isNamedByTag:  options[0] != "",
		omitEmpty:     slices.Contains(options[1:], "omitempty"),
		omitZero:      slices.Contains(options[1:], "omitzero"),
		isQuoted:      slices.Contains(options[1:], "string"),
		behindPointer: parent.behindPointer,
	}
	if !field.isNamedByTag {
		field.Name = declared.Name
	}
	return field
}

// embeddedStruct returns the struct whose fields stand in this one's place, if there is one.
func (f *Field) embeddedStruct() reflect.Type {
	typ := f.declared.Type
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	if f.declared.Anonymous && !f.isNamedByTag && typ.Kind() == reflect.Struct {
		return typ
	}
	return nil
}

func (b *builder) shapeOf(field *Field) (*Shape, error) {
	shape, err := b.build(field.declared.Type)
	if err != nil || !field.isQuoted {
		return shape, err
	}
	base := shape.Base()
	if base == nil || !base.IsScalar() || base.IsString() {
		return nil, fmt.Errorf("the option \"string\" is for numbers and booleans, not %s", shape.Type)
	}
	quoted := &Shape{Kind: Quoted, Type: base.Type, Elem: base, use: b.use}
	if shape.Kind == Pointer {
		return &Shape{Kind: Pointer, Type: shape.Type, Elem: quoted, use: b.use}, nil
	}
	return quoted, nil
}
