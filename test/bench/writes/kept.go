package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/test/bench/lab"
)

// longDescription is the size of the description that is appended to.
const longDescription = 28_000

// kept measures what an append to a long description adds to the events.
func (t *trial) kept(ctx context.Context) error {
	var text strings.Builder
	for i := 0; text.Len() < longDescription; i++ {
		fmt.Fprintf(&text, "Step %d: %s", i, strings.Repeat("the cart is read again, and its total is compared. ", 4))
	}
	key := t.site.Add(simulator.Seed{Project: "ENG", Summary: "Checkout fails for some cards", Description: text.String()})
	plan, _, err := lab.RunJSON[lab.Planned](ctx, t.Program,
		"jira", "write-plan", "--operation", "description.update", "--key", key, "--set", "append=Also seen in 2.4.")
	if err != nil {
		return err
	}
	if _, err := t.Run(ctx, "apply", plan.PlanID); err != nil {
		return err
	}
	exported, err := t.Run(ctx, "audit", "export")
	if err == nil {
		t.table.Add("Events of an append to a description of 28 KB", fmt.Sprintf("%d bytes", exported.Bytes), "at most 8 KB")
	}
	return err
}

// disk adds the size of the whole home, once its host has stopped, for each of the plans in it.
func (t *trial) disk(ctx context.Context) error {
	if _, err := t.Run(ctx, "stop"); err != nil {
		return err
	}
	var all, stream int64
	err := filepath.WalkDir(t.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if all += info.Size(); strings.HasPrefix(path, filepath.Join(t.Dir, "store")) {
			stream += info.Size()
		}
		return nil
	})
	plans := int64(t.plans)
	t.table.Add("Disk for each applied comment", fmt.Sprintf("%d bytes, of which the stream has %d", all/plans, stream/plans), "at most 4 KB")
	return err
}
