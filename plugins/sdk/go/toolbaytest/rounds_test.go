package toolbaytest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"toolbay"
	"toolbay/ask"
	"toolbay/toolbaytest"
)

func TestOnceRunsInOneOfManyRounds(t *testing.T) {
	rounds, works := 0, 0
	host := hostOf(t, func(ctx context.Context) (string, error) {
		rounds++
		serial, err := toolbay.Once(ctx, "serial", func() (any, error) {
			works++
			return uint64(1<<53 + 1), nil
		})
		if err != nil {
			return "", err
		}
		where, err := ask.Form[point](ctx, "where", "Where?")
		if err != nil {
			// This loses the error's identity, and the question is asked all the same.
			return "", fmt.Errorf("asking: %v", err)
		}
		if err := toolbay.ContinueAsTask(ctx); err != nil {
			return "", err
		}
		sure, err := ask.Confirm(ctx, "sure", "Sure?")
		return fmt.Sprintf("%v %d %t", serial, where.X, sure), err
	})
	host.Accept("where", point{3})
	host.Confirm("sure", true)
	equal(t, host.Call("t", nil).Text, "9007199254740993 3 true")
	equal(t, []int{rounds, works, len(host.Asked)}, []int{4, 1, 2})

	host.Decline("sure")
	equal(t, host.Call("t", nil).Text, "9007199254740993 3 false")
	host.Decline("where")
	fails(t, host.Call("t", nil), "the user declined")
	host.CanAsk[ask.KindForm] = false
	_, err := host.TryCall("t", nil)
	is(t, err, toolbaytest.ErrInternal)
}

func TestQuestionsBeforeOneReturnShareARound(t *testing.T) {
	host := hostOf(t, func(ctx context.Context) (string, error) {
		poem, poemErr := ask.Sample(ctx, "poem", "Write", 5)
		roots, rootsErr := ask.Roots(ctx, "roots")
		_, againErr := ask.Roots(ctx, "roots")
		opened, pageErr := ask.URL(ctx, "page", "Open", "https://example.com")
		return fmt.Sprintf("%s %v %t", poem, roots, opened), errors.Join(poemErr, rootsErr, againErr, pageErr)
	})
	host.Answer("poem", object{"content": []object{{"text": "a"}, {"type": "image"}, {"text": "b"}}})
	host.Answer("roots", object{"roots": []object{{"uri": "file:///a", "name": nil}}})
	host.Accept("page", nil)
	equal(t, host.Call("t", nil).Text, "ab [{file:///a }] true")
	equal(t, []int{len(host.Asked), len(host.Asked[0])}, []int{1, 3})
}

func TestAnAnswerThatDoesNotFitIsAskedForAgain(t *testing.T) {
	host := returning(t, none{})
	for _, answer := range []any{object{"action": "accept"}, object{"action": "maybe"}, object{"action": "accept", "content": object{"x": "1"}}, 7} {
		host.Answer("where", answer)
		_, err := ask.Form[point](host.Context(), "where", "Where?")
		is(t, err, ask.ErrWaiting)
	}
}

func TestAFormHasOnlyWhatClientsCanShow(t *testing.T) {
	type nested struct{ Inner point }
	fails(t, hostOf(t, func(ctx context.Context) (nested, error) {
		return ask.Form[nested](ctx, "key", "?")
	}).Call("t", nil), `the form "key": "Inner" is a`)
}

func TestOnlyAToolBecomesATask(t *testing.T) {
	p := &toolbay.Plugin{}
	toolbay.AddResource(p, toolbay.Resource{URI: "x://a"}, func(ctx context.Context) (string, error) {
		return "", toolbay.ContinueAsTask(ctx)
	})
	_, err := toolbaytest.New(t, p).Read("x://a")
	equal(t, err.Error(), "internal error: only a tool can continue as a task")
}
