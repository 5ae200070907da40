package shape

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

func members(value any) object {
	found, _ := value.(object)
	return found
}

func items(value any) []any {
	found, _ := value.([]any)
	return found
}

func exact(number any) *big.Rat {
	value, _ := new(big.Rat).SetString(string(number.(json.Number)))
	return value
}

// fits checks a parsed value against a parsed schema, with none of the code that is under test.
func fits(root, schema object, value any) bool {
	if reference, ok := schema["$ref"].(string); ok {
		return fits(root, members(root["$defs"])[strings.TrimPrefix(reference, "#/$defs/")].(object), value)
	}
	if cases := items(schema["anyOf"]); cases != nil {
		return slices.ContainsFunc(cases, func(one any) bool { return fits(root, members(one), value) })
	}
	wanted := schema["type"]
	if wanted == nil {
		return true
	}
	switch value := value.(type) {
	case nil:
		return wanted == "null"
	case bool:
		return wanted == "boolean"
	case string:
		return wanted == "string" && fitsFormat(schema, value)
	case json.Number:
		return (wanted == "number" || wanted == "integer" && exact(value).IsInt()) &&
			(schema["minimum"] == nil || exact(value).Cmp(exact(schema["minimum"])) >= 0) &&
			(schema["maximum"] == nil || exact(value).Cmp(exact(schema["maximum"])) <= 0)
	case []any:
		return wanted == "array" &&
			(schema["minItems"] == nil || schema["minItems"] == json.Number(fmt.Sprint(len(value)))) &&
			all(len(value), func(i int) bool { return fits(root, members(schema["items"]), value[i]) })
	}
	return wanted == "object" && fitsMembers(root, schema, value.(object))
}

func fitsFormat(schema object, text string) bool {
	var err error
	if schema["format"] == "date-time" {
		_, err = time.Parse(time.RFC3339, text)
	}
	if schema["contentEncoding"] == "base64" {
		_, err = base64.StdEncoding.DecodeString(text)
	}
	return err == nil
}

func fitsMembers(root, schema, value object) bool {
	for _, name := range items(schema["required"]) {
		if _, isThere := value[name.(string)]; !isThere {
			return false
		}
	}
	for name, member := range value {
		inner, isListed := members(schema["properties"])[name]
		if !isListed {
			inner = schema["additionalProperties"]
		}
		if !fits(root, members(inner), member) {
			return false
		}
	}
	return true
}

// walk visits a schema and every schema within it.
func walk(schema object, visit func(object)) {
	if schema == nil {
		return
	}
	visit(schema)
	inner := append([]any{schema["items"], schema["additionalProperties"]}, items(schema["anyOf"])...)
	for _, keyword := range []string{"properties", "$defs"} {
		for _, one := range members(schema[keyword]) {
			inner = append(inner, one)
		}
	}
	for _, one := range inner {
		walk(members(one), visit)
	}
}

// rejectedForms finds what `toolbay check` warns of.
func rejectedForms(root object) (found []string) {
	noteIf := func(applies bool, form string) {
		if applies {
			found = append(found, form)
		}
	}
	noteIf(root["type"] != "object" || root["anyOf"] != nil, "no plain object at the root")
	walk(root, func(schema object) {
		noteIf(schema["type"] == "object" && schema["properties"] == nil, "an object without properties")
		noteIf(schema["type"] == "array" && schema["items"] == nil, "an array without items")
		noteIf(schema["type"] != "string" && schema["format"] != nil, "a format on what is no string")
		noteIf(items(schema["type"]) != nil, "a list of types")
		noteIf(schema["$ref"] != nil && !isRecursive(root, schema["$ref"].(string)), "a $ref that could be inlined")
		for name, property := range members(schema["properties"]) {
			inner := members(property)
			noteIf(inner["type"] == nil && inner["anyOf"] == nil && inner["$ref"] == nil, "no type for "+name)
		}
	})
	return found
}

func isRecursive(root object, start string) (returns bool) {
	reached := []string{start}
	for i := 0; i < len(reached); i++ {
		walk(members(members(root["$defs"])[strings.TrimPrefix(reached[i], "#/$defs/")]), func(schema object) {
			reference, ok := schema["$ref"].(string)
			returns = returns || reference == start
			if ok && !slices.Contains(reached, reference) {
				reached = append(reached, reference)
			}
		})
	}
	return returns
}
