package main

import (
	"context"
	"time"

	"toolbay"
	"toolbay/handles"
	"toolbay/store"
)

func addState(p *toolbay.Plugin) {
	tool(p, "put", toolbay.Destructive, "Stores a value, and announces its resource.", put)
	tool(p, "get", toolbay.ReadOnly, "Returns a stored value, or `missing`.", get)
	tool(p, "forget", toolbay.Destructive, "Removes a value.", forget)
	tool(p, "count", toolbay.NonDestructive, "Adds one to a shared counter, atomically.", count)
	tool(p, "hold", toolbay.NonDestructive, "Keeps an item behind a handle.", hold)
	tool(p, "redeem", toolbay.Destructive, "Returns the item behind a handle, and ends the handle.", redeem)
}

var entries = store.Caller[string]("entries/")

type place struct {
	Key    string `json:"key"`
	Shared bool   `json:"shared,omitempty"`
}

func (p place) table() store.Table[string] {
	if p.Shared {
		return store.Plugin[string]("entries/")
	}
	return entries
}

type putArguments struct {
	place
	Value    string `json:"value"`
	Lifetime *int   `json:"ttl_ms"`
}

func put(ctx context.Context, in putArguments) (string, error) {
	table := in.table()
	if in.Lifetime != nil {
		table = table.Expiring(time.Duration(*in.Lifetime) * time.Millisecond)
	}
	if err := table.Set(ctx, in.Key, in.Value); err != nil {
		return "", err
	}
	toolbay.ResourceUpdated(ctx, "parity://entries/"+in.Key)
	return "stored", nil
}

func get(ctx context.Context, in place) (string, error) {
	value, found, err := in.table().Get(ctx, in.Key)
	return either(found, value, "missing"), err
}

func forget(ctx context.Context, in place) (string, error) {
	return "forgotten", in.table().Delete(ctx, in.Key)
}

func increment(ctx context.Context, key string) (int, error) {
	return store.Plugin[int]("").Update(ctx, key, func(old int, _ bool) (int, error) { return old + 1, nil })
}

func count(ctx context.Context, _ none) (int, error) {
	return increment(ctx, "count")
}

type holdArguments struct {
	Item     string `json:"item"`
	Lifetime int    `json:"ttl_ms"`
}

func hold(ctx context.Context, in holdArguments) (string, error) {
	return handles.Create(ctx, in.Item, time.Duration(in.Lifetime)*time.Millisecond)
}

type redeemArguments struct {
	Handle string `json:"handle"`
}

func redeem(ctx context.Context, in redeemArguments) (string, error) {
	item, err := handles.Get[string](ctx, in.Handle)
	if err != nil {
		return "", err
	}
	return item, handles.Release(ctx, in.Handle)
}
