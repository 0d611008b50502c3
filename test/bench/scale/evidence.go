package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/test/bench/lab"
)

// evidence times the proof for one issue, and its check, each as a whole process.
func (t *trial) evidence(ctx context.Context) error {
	const repeats = 11
	folder, err := os.MkdirTemp("", "evidence")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	file := func(i int) string { return filepath.Join(folder, fmt.Sprint(i, ".jsonl")) }
	var slowest time.Duration
	var largest int64
	exports, err := lab.Times(repeats, func(i int) (time.Duration, error) {
		key := t.samples[(i+1)*(len(t.samples)-1)/repeats].Plan.Key
		r, err := t.Run(ctx, "audit", "export", key, "--proof", "--output", file(i))
		if err != nil {
			return 0, err
		}
		info, err := os.Stat(file(i))
		if err != nil {
			return 0, err
		}
		if info.Size() < 1000 {
			return 0, fmt.Errorf("the evidence for %s has no events", key)
		}
		slowest, largest = max(slowest, r.Took), max(largest, info.Size())
		return r.Took, nil
	})
	if err != nil {
		return err
	}
	t.table.Add("`audit export KEY --proof`", "1 s",
		fmt.Sprintf("%.0f ms; slowest %d ms; largest file %d KB", exports.Median(), slowest.Milliseconds(), largest/1000))
	checks, err := lab.Times(repeats, func(i int) (time.Duration, error) {
		r, err := t.Run(ctx, "audit", "verify", file(i))
		return r.Took, err
	})
	if err == nil {
		t.table.Add("`audit verify` of that evidence", "", fmt.Sprintf("%.0f ms", checks.Median()))
	}
	return err
}
