// Package uritemplate takes RFC 6570 URI templates apart. Matching is the host's job.
package uritemplate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Part is literal text, and then an expression unless the template ends there.
type Part struct {
	Literal string
	// Operator is one of + # . / ; ? and &, or empty.
	Operator  string
	Variables []Variable
}

// Variable is one variable of an expression.
type Variable struct {
	Name string
	// Exploded says that its value is a list, as for {name*}.
	Exploded bool
	// MaxLength is the n of {name:n}, or 0.
	MaxLength int
}

// Parse returns the parts of a template.
func Parse(template string) ([]Part, error) {
	var parts []Part
	for {
		literal, rest, hasExpression := strings.Cut(template, "{")
		if strings.Contains(literal, "}") {
			return nil, errors.New("a } has no {")
		}
		if !hasExpression {
			return append(parts, Part{Literal: literal}), nil
		}
		expression, rest, isClosed := strings.Cut(rest, "}")
		if !isClosed {
			return nil, errors.New("a { is not closed")
		}
		part := Part{Literal: literal}
		if strings.IndexAny(expression, "+#./;?&") == 0 {
			part.Operator, expression = expression[:1], expression[1:]
		}
		for text := range strings.SplitSeq(expression, ",") {
			variable, ok := parseVariable(text)
			if !ok {
				return nil, fmt.Errorf("%q is not a variable", text)
			}
			part.Variables = append(part.Variables, variable)
		}
		parts = append(parts, part)
		template = rest
	}
}

func parseVariable(text string) (Variable, bool) {
	text, exploded := strings.CutSuffix(text, "*")
	name, length, hasLength := strings.Cut(text, ":")
	variable := Variable{Name: name, Exploded: exploded}
	if hasLength {
		variable.MaxLength, _ = strconv.Atoi(length)
		if variable.MaxLength < 1 || exploded {
			return variable, false
		}
	}
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.%"
	return variable, name != "" && strings.Trim(name, allowed) == ""
}
