package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// The ways in which a user leaves a form unfilled. Returned from a tool, they tell the model so.
var (
	ErrDeclined  = errors.New("the user declined")
	ErrCancelled = errors.New("the user cancelled")
)

// elicited is MCP's ElicitResult.
type elicited struct {
	Action  string          `json:"action" enum:"accept,decline,cancel"`
	Content json.RawMessage `json:"content,omitempty"`
}

// Form asks the user to fill in the struct T, whose fields are strings, numbers, booleans, times,
// or slices of strings with an enum.
func Form[T any](ctx context.Context, key, message string) (T, error) {
	schema, err := formSchema(shape.For[T](shape.Input))
	if err != nil {
		var zero T
		return zero, fmt.Errorf("the form %q: %w", key, err)
	}
	return form[T](ctx, key, message, json.RawMessage(schema))
}

// FormWithSchema is like [Form], with a schema of your own as a struct, map or json.RawMessage.
// The answer is the client's word, and has not been checked against it.
func FormWithSchema(ctx context.Context, key, message string, schema any) (map[string]any, error) {
	return form[map[string]any](ctx, key, message, schema)
}

// Confirm asks the user for a yes or a no. Declining or cancelling is a no.
func Confirm(ctx context.Context, key, message string) (bool, error) {
	type confirmation struct {
		Confirm bool `json:"confirm" title:"Confirm"`
	}
	answer, err := Form[confirmation](ctx, key, message)
	if err == ErrDeclined || err == ErrCancelled {
		return false, nil
	}
	return answer.Confirm, err
}

func form[T any](ctx context.Context, key, message string, schema any) (T, error) {
	var filled T
	var unfilled error
	err := request(ctx, key, wit.Form, object{"message": message, "requestedSchema": schema}, func(answer elicited) bool {
		switch answer.Action {
		case "decline":
			unfilled = ErrDeclined
		case "cancel":
			unfilled = ErrCancelled
		default:
			content := string(answer.Content)
			if content == "" || content == "null" {
				content = "{}"
			}
			value, err := shape.Unmarshal[T](content, shape.Input)
			if err != nil {
				return false
			}
			filled = value
		}
		return true
	})
	if err != nil {
		return filled, err
	}
	return filled, unfilled
}

// formSchema refuses what MCP allows in no form.
func formSchema(form *shape.Shape, err error) (string, error) {
	if err != nil {
		return "", err
	}
	if form.Base().Kind != shape.Struct {
		return "", fmt.Errorf("it must be a struct, not %s", form.Type)
	}
	for _, field := range form.Base().Fields {
		base := field.Shape.Base()
		isChoice := base.Kind == shape.List && base.Elem.Kind == shape.String && field.HasChoices()
		if !base.IsScalar() && !isChoice {
			return "", fmt.Errorf("%q is a %s, and a form has only strings, numbers, booleans and lists with an enum", field.Name, base.Type)
		}
		if field.Nullable() {
			return "", fmt.Errorf("%q has a default, so it cannot be a pointer: a form has no null", field.Name)
		}
	}
	return form.Schema()
}
