package toolbaytest

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"toolbay/internal/uritemplate"
)

// group is what one group of a template's regular expression captures: one variable's value, or
// name=value pairs in any order. The separator is between the pairs, or the items of a list.
type group struct {
	variables []uritemplate.Variable
	separator string
	hasPairs  bool
}

// match returns a URI's variables by the host's rules: matched first, and then decoded once.
func match(template, uri string) (map[string]any, bool) {
	// The template was checked when it was described.
	parts, _ := uritemplate.Parse(template)
	pattern, groups := compile(parts)
	places := regexp.MustCompile(pattern).FindStringSubmatchIndex(uri)
	if places == nil {
		return nil, false
	}
	found := map[string]any{}
	for i, group := range groups {
		start, end := places[2*i+2], places[2*i+3]
		if start < 0 {
			continue
		}
		for _, variable := range group.variables {
			if !bind(variable, group.texts(variable, uri[start:end]), found) {
				return nil, false
			}
		}
	}
	return found, true
}

func compile(parts []uritemplate.Part) (string, []group) {
	pattern := "(?s)^"
	var groups []group
	afterQuery := false
	for _, part := range parts {
		pattern += literalPattern(part.Literal)
		switch operator := part.Operator; {
		case operator == "&" && afterQuery && part.Literal == "":
			last := &groups[len(groups)-1]
			last.variables = append(last.variables, part.Variables...)
		case operator == "?" || operator == "&":
			pattern += "(?:[" + operator + "]([^#]*?))?"
			groups = append(groups, group{part.Variables, "&", true})
		case operator == ";":
			pattern += "(?:;([^/?#]*?))?"
			groups = append(groups, group{part.Variables, ";", true})
		default:
			separator := ","
			if operator == "." || operator == "/" {
				separator = operator
			}
			lead := strings.TrimPrefix(operator, "+")
			for _, variable := range part.Variables {
				pattern += valuePattern(operator, lead, variable)
				groups = append(groups, group{[]uritemplate.Variable{variable}, separator, false})
				lead = separator
			}
		}
		afterQuery = part.Operator == "?" || part.Operator == "&"
	}
	return pattern + "$", groups
}

// literalPattern matches a character that URIs cannot hold both as it is and percent-encoded.
func literalPattern(literal string) string {
	var pattern strings.Builder
	for _, character := range literal {
		text := string(character)
		if character > ' ' && character <= '~' {
			pattern.WriteString(regexp.QuoteMeta(text))
		} else {
			fmt.Fprintf(&pattern, "(?:%s|(?i:%s))", text, url.PathEscape(text))
		}
	}
	return pattern.String()
}

func valuePattern(operator, lead string, variable uritemplate.Variable) string {
	characters := "[^/?#]"
	if operator == "+" || operator == "#" {
		characters = "."
	} else if operator == "/" && variable.Exploded {
		characters = "[^?#]"
	}
	if lead == "" {
		return "(" + characters + "+?)"
	}
	return "(?:[" + lead + "](" + characters + "+?))?"
}

// texts returns a variable's values within what the group captured.
func (g group) texts(variable uritemplate.Variable, captured string) []string {
	if !g.hasPairs && !variable.Exploded {
		return []string{captured}
	}
	pieces := strings.Split(captured, g.separator)
	if !g.hasPairs {
		return pieces
	}
	var values []string
	for _, pair := range pieces {
		if name, value, _ := strings.Cut(pair, "="); name == variable.Name {
			values = append(values, value)
		}
	}
	return values
}

var escape = regexp.MustCompile("%[0-9a-fA-F]{2}")

// bind reports whether the values suit the variable.
func bind(variable uritemplate.Variable, texts []string, found map[string]any) bool {
	for i, text := range texts {
		// A % that starts no escape stands for itself.
		texts[i] = escape.ReplaceAllStringFunc(text, func(escaped string) string {
			decoded, _ := url.PathUnescape(escaped)
			return decoded
		})
		if !utf8.ValidString(texts[i]) {
			return false
		}
	}
	_, isKnown := found[variable.Name]
	switch {
	case len(texts) == 0:
	case variable.Exploded:
		found[variable.Name] = texts
	case variable.MaxLength > 0 && utf8.RuneCountInString(texts[0]) > variable.MaxLength:
		return false
	case variable.MaxLength == 0 || !isKnown:
		found[variable.Name] = texts[0]
	}
	return true
}
