package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata"

	"toolbay"
	"toolbay/store"
)

type none = struct{}

func addOrdinary(p *toolbay.Plugin) {
	tool(p, "files", "Writes, renames, lists and removes files in a folder.", files)
	tool(p, "scratch", "Passes text through a temporary file.", scratch)
	tool(p, "env", "Returns an environment variable.", env)
	tool(p, "token", "Returns text from crypto/rand.", token)
	tool(p, "tokyo", "Returns an instant as the time in Tokyo.", tokyo)
	tool(p, "relay", "Has goroutines sleep, and returns the order in which they wake.", relay)
	tool(p, "churn", "Has goroutines pass values through the store while the collector runs.", churn)
	tool(p, "memory", "Returns the bytes that Go has taken from the instance's memory.", memory)
	tool(p, "cut", "Returns the first bytes of a text, wherever that cuts it.", cut)
	tool(p, "fault", "Goes wrong in the way that is named.", fault)
}

func files(_ context.Context, in box[string]) ([]string, error) {
	folder := filepath.Join(in.Value, "a", "b")
	err := errors.Join(
		os.MkdirAll(folder, 0o755),
		os.WriteFile(filepath.Join(folder, "draft"), []byte("kept"), 0o644),
		os.WriteFile(filepath.Join(folder, "waste"), nil, 0o644),
		os.Rename(filepath.Join(folder, "draft"), filepath.Join(folder, "final")),
		os.Remove(filepath.Join(folder, "waste")),
	)
	if err != nil {
		return nil, err
	}
	var found []string
	err = filepath.WalkDir(in.Value, func(path string, _ fs.DirEntry, err error) error {
		found = append(found, path)
		return err
	})
	return found, err
}

func scratch(_ context.Context, in box[string]) (string, error) {
	file, err := os.CreateTemp("", "scratch")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err := file.WriteString(in.Value); err != nil {
		return "", err
	}
	bytes, err := os.ReadFile(file.Name())
	return string(bytes), err
}

func env(_ context.Context, in box[string]) (string, error) {
	return os.Getenv(in.Value), nil
}

func token(context.Context, none) (string, error) {
	return rand.Text(), nil
}

func tokyo(_ context.Context, in box[time.Time]) (box[time.Time], error) {
	zone, err := time.LoadLocation("Asia/Tokyo")
	if err != nil {
		return in, err
	}
	return box[time.Time]{in.Value.In(zone)}, nil
}

func relay(_ context.Context, in box[[]int]) ([]int, error) {
	woken := make(chan int)
	start := time.Now()
	for _, milliseconds := range in.Value {
		go func() {
			time.Sleep(time.Until(start.Add(time.Duration(milliseconds) * time.Millisecond)))
			woken <- milliseconds
		}()
	}
	var order []int
	for range in.Value {
		order = append(order, <-woken)
	}
	return order, nil
}

// churn has the host allocate at every stage of a collection, on stacks of many depths.
func churn(ctx context.Context, in box[int]) (int, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var group sync.WaitGroup
	faults := make([]error, 8)
	for worker := range faults {
		group.Add(1)
		go func() {
			defer group.Done()
			faults[worker] = passThroughStore(ctx, worker, in.Value)
		}()
	}
	group.Wait()
	runtime.ReadMemStats(&after)
	return int(after.NumGC - before.NumGC), errors.Join(faults...)
}

func passThroughStore(ctx context.Context, worker, times int) error {
	table, key := store.Caller[string]("churn/"), strconv.Itoa(worker)
	value := strings.Repeat(key, 1<<(2*worker+4))
	if err := table.Set(ctx, key, value); err != nil {
		return err
	}
	var read func(left int) error
	read = func(left int) error {
		got, _, err := table.Get(ctx, key)
		if err != nil || left == 0 {
			return err
		}
		caller := toolbay.Caller(ctx)
		err = read(left - 1)
		// By now the collector has had many chances to free what is still in use.
		if got != value || caller != "local" {
			return fmt.Errorf("worker %d got something else back", worker)
		}
		return err
	}
	return read(times)
}

func memory(context.Context, none) (uint64, error) {
	var statistics runtime.MemStats
	runtime.ReadMemStats(&statistics)
	return statistics.Sys, nil
}

type cutArguments struct {
	Text    string `json:"text"`
	Bytes   int    `json:"bytes"`
	AsError bool   `json:"asError,omitempty"`
}

func cut(_ context.Context, in cutArguments) (string, error) {
	if in.AsError {
		return "", errors.New(in.Text[:in.Bytes])
	}
	return in.Text[:in.Bytes], nil
}

func fault(_ context.Context, in box[string]) (string, error) {
	switch in.Value {
	case "nil":
		var missing *entry
		return missing.Name, nil
	case "goroutine":
		go panic("a goroutine gave up")
	case "protocol":
		return "", toolbay.ProtocolError("not for the model")
	}
	select {}
}
