package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/projections"
	"github.com/planledger/planledger/test/chaos/judge"
)

func (r *run) status(ctx context.Context) (s projections.Status, err error) {
	err = retryOutages(ctx, func() error {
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
// uncertain, by the simulators' record, so that the plans behind those can run. The user has the last word.
func (r *run) windUp(ctx context.Context) error {
	for {
		if out, err := r.command(ctx, asApplier, "drain", "applier", "--drain", "--log-level=error").CombinedOutput(); err != nil {
			return fmt.Errorf("draining: %w: %s", err, out)
		}
		page, err := projections.Client{Ledger: r.person}.List(ctx, projections.ListQuery{
			Filter: projections.Filter{States: []ledger.State{ledger.Uncertain}}, Limit: r.plans,
		})
		more := len(page.Plans) > 0
		switch {
		case err != nil:
		case more:
			err = r.resolve(ctx, page.Plans)
		default:
			if more, err = r.user.catchUp(ctx); err == nil && !more {
				more, err = r.cancelStrandedComments(ctx)
			}
		}
		if err != nil || !more {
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
		plan := item.Record
		// Until a plan has settled, the ledger takes nobody's word that it was not written.
		sleep.For(ctx, time.Until(plan.Doubt.SettlesAt)+time.Millisecond)
		t := r.taskOf(plan)
		w, landed := writes[t.Key]
		// A failover may have put the settling off. The plan then comes up again.
		if _, err := person.Resolve(ctx, plan.ID, landed, w.made, ""); err != nil && ledger.CodeOf(err) != ledger.WriteUncertain {
			return fmt.Errorf("resolving %s: %w", plan.ID, err)
		}
	}
	return nil
}

// taskOf prefers the task that is named for the plan's step.
func (r *run) taskOf(plan *ledger.Record) (found *task) {
	for _, t := range r.tasks {
		named := plan.Step != nil && t.Step == plan.Step.Name
		if t.Reason == plan.Reason && t.Operation == plan.Operation && (named || t.Step == "" && found == nil) {
			found = t
		}
	}
	return found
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
	record := judge.Record{Edits: r.colleague.edits(), Reads: r.sites.reads}
	for _, w := range r.sites.record() {
		record.Writes = append(record.Writes, w.Write)
	}
	return judge.Judge(tasks, record, events), nil
}

// events reads the stream itself, and keeps a copy beside the logs.
func (r *run) events(ctx context.Context) (events []*ledger.Event, err error) {
	file, err := os.Create(filepath.Join(r.dir, "events.jsonl"))
	if err != nil {
		return nil, err
	}
	kept := bufio.NewWriter(file)
	defer func() { err = errors.Join(err, kept.Flush(), file.Close()) }()
	err = r.readEvents(ctx, 0, func(e ledger.Entry) {
		events = append(events, e.Event)
		_, _ = fmt.Fprintf(kept, "%s\n", e.Data) // Flush reports a failure.
	})
	return events, err
}

func (r *run) readEvents(ctx context.Context, after uint64, each func(ledger.Entry)) error {
	for {
		page, err := r.person.Read(ctx, after+1, 1000)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, message := range page {
			entry, err := ledger.Decode(message.Data)
			if err != nil {
				return err
			}
			each(entry)
			after++
		}
	}
}
