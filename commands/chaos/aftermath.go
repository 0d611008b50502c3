package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/commands/chaos/judge"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/sleep"
	"github.com/planledger/planledger/projections"
)

func (r *run) status(ctx context.Context) (s projections.Status, err error) {
	err = insist(ctx, func() error {
		s, err = projections.Client{Ledger: r.person}.Status(ctx)
		return err
	})
	return s, err
}

// awaitQuiet returns when no plan is open, or nothing has happened for longer than any fault, claim and settling take.
func (r *run) awaitQuiet(ctx context.Context) error {
	var head ledger.Head
	for since := time.Now(); time.Since(since) < claimTime+settleTime+2*time.Second; sleep.For(ctx, 200*time.Millisecond) {
		s, err := r.status(ctx)
		if err != nil || open(s) == 0 {
			return err
		}
		if s.Head != head {
			head, since = s.Head, time.Now()
		}
	}
	return nil
}

func open(s projections.Status) (n int) {
	for state, count := range s.Counts {
		if state.Open() {
			n += count
		}
	}
	return n
}

// windUp gives the ledger a last turn to end its plans by itself. Only then does a person resolve what is still
// uncertain, by the simulators' record, so that the plans behind those can run.
func (r *run) windUp(ctx context.Context) error {
	for {
		if out, err := r.command(ctx, asApplier, "drain", "applier", "--drain", "--log-level=error").CombinedOutput(); err != nil {
			return fmt.Errorf("draining: %w: %s", err, out)
		}
		page, err := projections.Client{Ledger: r.person}.List(ctx, projections.ListQuery{
			Filter: projections.Filter{States: []ledger.State{ledger.Uncertain}}, Limit: r.plans,
		})
		if err != nil || len(page.Plans) == 0 {
			return err
		}
		if err := r.resolve(ctx, page.Plans); err != nil {
			return err
		}
	}
}

func (r *run) resolve(ctx context.Context, uncertain []projections.Item) error {
	person := applier.New(applier.Config{Ledger: r.person, Drivers: r.planner.Drivers})
	defer person.Close()
	writes := map[string]stored{}
	for _, w := range r.sites.record() {
		writes[w.Key] = w
	}
	for _, item := range uncertain {
		w, landed := writes[item.Record.Reason]
		if _, err := person.Resolve(ctx, item.Record.ID, landed, w.made, ""); err != nil {
			return fmt.Errorf("resolving %s: %w", item.Record.ID, err)
		}
	}
	return nil
}

// judge restarts the ledger, has the program verify it, and rules on its events.
func (r *run) judge(ctx context.Context) (*judge.Verdict, error) {
	if err := r.ledger.restart(ctx); err != nil {
		return nil, err
	}
	if out, err := r.command(ctx, asPerson, "auditor", "audit", "verify").CombinedOutput(); err != nil {
		r.mishap(fmt.Errorf("audit verify: %w: %s", err, out))
	}
	events, err := r.events(ctx)
	if err != nil {
		return nil, err
	}
	var tasks []judge.Task
	for _, t := range r.tasks {
		tasks = append(tasks, t.Task)
	}
	var writes []judge.Write
	for _, w := range r.sites.record() {
		writes = append(writes, w.Write)
	}
	return judge.Judge(tasks, writes, events), nil
}

// events reads the stream itself, and keeps a copy beside the logs.
func (r *run) events(ctx context.Context) (events []*ledger.Event, err error) {
	file, err := os.Create(filepath.Join(r.dir, "events.jsonl"))
	if err != nil {
		return nil, err
	}
	kept := bufio.NewWriter(file)
	defer func() { err = errors.Join(err, kept.Flush(), file.Close()) }()
	for {
		page, err := r.person.Read(ctx, uint64(len(events))+1, 1000)
		if err != nil || len(page) == 0 {
			return events, err
		}
		for _, message := range page {
			entry, err := ledger.Decode(message.Data)
			if err != nil {
				return nil, err
			}
			events = append(events, entry.Event)
			_, _ = fmt.Fprintf(kept, "%s\n", message.Data) // Flush reports a failure.
		}
	}
}
