package toolbaytest_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"toolbay/handles"
	"toolbay/store"
)

func TestTablesKeepCallersAndPrefixesApart(t *testing.T) {
	host := returning(t, none{})
	ctx := host.Context()
	own, shared := store.Caller[point]("a/"), store.Plugin[point]("a/")
	is(t, own.Set(ctx, "k", point{1}), nil)
	is(t, shared.Set(ctx, "k", point{2}), nil)
	is(t, store.Caller[string]("b/").Set(ctx, "k", "other"), nil)
	equal(t, fmt.Sprint(own.Keys(ctx, "")), "[k] <nil>")
	host.Caller = "someone else"
	equal(t, fmt.Sprint(own.Get(ctx, "k")), "{0} false <nil>")
	equal(t, fmt.Sprint(shared.Get(ctx, "k")), "{2} true <nil>")
	equal(t, fmt.Sprint(store.Plugin[int]("a/").Get(ctx, "k")), `0 false the entry "a/k" cannot be read: the value must be an integer`)
	is(t, own.Set(ctx, "\xff", point{}), store.ErrInvalidKey)
	is(t, own.Set(ctx, strings.Repeat("k", 1024), point{}), store.ErrInvalidKey)
}

func TestKeysAreListedBeyondOnePage(t *testing.T) {
	ctx, table := returning(t, none{}).Context(), store.Plugin[int]("")
	is(t, table.Set(ctx, "", 0), nil)
	equal(t, fmt.Sprint(table.Keys(ctx, "")), "[] <nil>")
	for n := range 2500 {
		is(t, table.Set(ctx, fmt.Sprint(n), n), nil)
	}
	keys, _ := table.Keys(ctx, "")
	equal(t, len(keys), 2501)
}

func TestUpdatesAreAtomic(t *testing.T) {
	ctx, table := returning(t, none{}).Context(), store.Plugin[int]("")
	var group, allHaveRead sync.WaitGroup
	group.Add(20)
	allHaveRead.Add(20)
	for range 20 {
		go func() {
			defer group.Done()
			_, err := table.Update(ctx, "n", func(old int, found bool) (int, error) {
				if !found {
					allHaveRead.Done()
					allHaveRead.Wait()
				}
				return old + 1, nil
			})
			is(t, err, nil)
		}()
	}
	group.Wait()
	equal(t, fmt.Sprint(table.Get(ctx, "n")), "20 true <nil>")
}

func TestAHandleExpiresAndIsNotRevived(t *testing.T) {
	host := returning(t, none{})
	ctx := host.Context()
	handle, _ := handles.Create(ctx, point{1}, time.Minute)
	spent, _ := handles.Create(ctx, point{1}, -time.Minute)
	host.Advance(50 * time.Second)
	is(t, handles.Set(ctx, handle, point{2}, time.Minute), nil)
	is(t, handles.Set(ctx, spent, point{2}, time.Minute), handles.ErrUnknown)
	host.Advance(50 * time.Second)
	equal(t, fmt.Sprint(handles.Get[point](ctx, handle)), "{2} <nil>")
	host.Advance(50 * time.Second)
	_, err := handles.Get[point](ctx, handle)
	is(t, err, handles.ErrUnknown)
}
