package shape

import "fmt"

// fromText reads a value that was written as text, in a tag, a URI or a prompt's argument: a string
// as it is, and anything else as JSON.
func (s *Shape) fromText(text string) (any, error) {
	base := s.Base()
	if base.IsString() || base.Kind == Any {
		return text, nil
	}
	parsed, err := Parse(text)
	if err == nil {
		return parsed, nil
	}
	if base.Kind == Custom {
		return text, nil
	}
	return nil, fmt.Errorf("%w, not %q", base.mismatch(), text)
}

// DecodeTexts is like [Shape.Decode], for an object whose members are strings or lists of strings:
// the arguments of a prompt, or the variables of a URI.
func (s *Shape) DecodeTexts(parsed, target any) error {
	members, _ := parsed.(map[string]any)
	for name, member := range members {
		shape := s.Base().Member(name)
		if shape == nil {
			continue
		}
		// A client sends a box that was left blank as an empty string.
		if member == "" && !shape.Base().IsFree() && shape.Base().Kind != String {
			delete(members, name)
			continue
		}
		converted, err := shape.fromTexts(member)
		if err != nil {
			return within(name, err)
		}
		members[name] = converted
	}
	return s.Decode(parsed, target)
}

func (s *Shape) fromTexts(member any) (any, error) {
	if text, ok := member.(string); ok {
		return s.fromText(text)
	}
	items, ok := member.([]any)
	if !ok || s.Base().Kind != List {
		return member, nil
	}
	for i, item := range items {
		converted, err := s.Base().Elem.fromTexts(item)
		if err != nil {
			return nil, within(i, err)
		}
		items[i] = converted
	}
	return items, nil
}

// Member returns the shape of a member of a Struct or Map, or nil if it has none of that name.
func (s *Shape) Member(name string) *Shape {
	if s.Kind == Map {
		return s.Elem
	}
	for _, field := range s.Fields {
		if field.Name == name {
			return field.Shape
		}
	}
	return nil
}
