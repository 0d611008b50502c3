package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

const (
	planners = 16
	// lead is how far planning runs ahead of the writes. The queue then stays busy, and faults meet planning too.
	lead   = 200
	racers = 3
	// shortTTL is the life of a plan that is meant to expire.
	shortTTL = 2 * time.Second
)

// layGroundwork makes the writes that tasks build on, before any fault.
func (r *run) layGroundwork(ctx context.Context) error {
	a := r.ownApplier()
	defer a.Close()
	defer a.Ledger.Close()
	byIssue := map[string][]*task{}
	for _, t := range r.tasks {
		if t.groundwork != nil {
			byIssue[t.groundwork.Key] = append(byIssue[t.groundwork.Key], t)
		}
	}
	g, ctx := group(ctx, planners)
	for _, tasks := range byIssue {
		g.Go(func() error {
			for _, t := range tasks {
				planned, err := r.planner.Plan(ctx, *t.groundwork, ledger.Terms{})
				if err != nil {
					return err
				}
				applied, err := a.Apply(ctx, planned.Record.ID)
				if err != nil {
					return err
				}
				if t.laid = planned.Record.ID; t.build == nil {
					continue
				}
				id, err := strconv.Atoi(applied.Record.Receipt.RemoteID)
				if err != nil {
					return err
				}
				t.build(id)
			}
			return nil
		})
	}
	err := g.Wait()
	r.sites.groundwork = len(r.sites.jira.Writes())
	return err
}

// planAll hands every task to the ledger, in order.
func (r *run) planAll(ctx context.Context) error {
	g, ctx := group(ctx, planners)
	for _, t := range r.tasks {
		if t.follows() {
			continue
		}
		// The writes ahead may all have conflicted, so the wait is bounded.
		for waited := 0; (t.index > int(r.front.Load())+lead && waited < 50 || len(r.ledgerFaults) > 0) && sleep.For(ctx, 10*time.Millisecond); {
			waited++
		}
		g.Go(func() error {
			if err := r.plan(ctx, t); err != nil {
				return fmt.Errorf("planning %s %s: %w", t.Operation, t.Key, err)
			}
			return nil
		})
	}
	return g.Wait()
}

// plan makes a task's plan, or the change set that it begins, and fires the faults that come before the check.
func (r *run) plan(ctx context.Context, first *task) error {
	tasks := first.steps
	if tasks == nil {
		tasks = []*task{first}
	}
	meets := func(kinds ...kind) bool {
		return slices.ContainsFunc(tasks, func(t *task) bool { return slices.Contains(kinds, t.fault) })
	}
	terms := ledger.Terms{Reason: first.Reason, TTL: time.Hour, Queue: !meets(outsideEdit, editBeforeCheck, editCovered, race, expire)}
	// Only a set that `apply` runs has steps that share a check. Faults of a process are for the appliers.
	direct := first.steps != nil && first.index%2 == 0 && !meets(expire) && !slices.ContainsFunc(tasks, func(t *task) bool {
		return t.fault != "" && t.fault != throttle && t.fault != editThrottled && !slices.Contains(cheapKinds(), t.fault)
	})
	terms.Queue = terms.Queue && !direct
	for _, t := range tasks {
		t.Shares = t != first && (direct || meets(race))
	}
	if meets(expire) {
		terms.TTL = shortTTL
	}
	if first.index%8 == 7 {
		terms.IdempotencyKey = first.Reason
	}
	var made planner.Result
	if err := retryOutages(ctx, func() (err error) {
		// An outage can outlast the short life of a set's steps, before the set is closed.
		for again := true; again; again = ledger.CodeOf(err) == ledger.PlanExpired && meets(expire) {
			made, err = r.ask(ctx, first, terms)
		}
		return err
	}); err != nil {
		return err
	}
	id := made.Record.ID
	ids := []ledger.ID{id}
	if made.Record.Set != nil {
		ids = made.Record.Set.Steps
	}
	if len(ids) != len(tasks) {
		return fmt.Errorf("%d of %d steps were planned: %q", len(ids), len(tasks), made.Notes)
	}
	for i, t := range tasks {
		t.Acknowledged = ids[i : i+1]
	}
	if made.Record.State == ledger.AwaitingApproval {
		if err := r.approve(ctx, id); err != nil {
			return err
		}
	}
	for _, t := range tasks {
		r.beforeCheck(ctx, t, id)
	}
	if direct {
		_ = r.command(ctx, asApplier, "racer", "apply", string(id)).Run() // the judge sees what it did
	}
	if terms.Queue || meets(expire) {
		return nil
	}
	// A racer may have got there first.
	if err := do(ctx, r.planner.Ledger, ledger.Command{Queue: &ledger.Review{PlanID: id}}); ledger.Trouble(err) {
		return err
	}
	return nil
}

func (r *run) ask(ctx context.Context, t *task, terms ledger.Terms) (planner.Result, error) {
	switch {
	case t.undo:
		return r.planner.Undo(ctx, []ledger.ID{t.laid}, terms)
	case t.steps == nil:
		return r.planner.Plan(ctx, t.intent, terms)
	}
	var steps []ledger.Step
	for _, step := range t.steps {
		if step.intent.Input != nil { // or else an earlier request stands for it
			steps = append(steps, ledger.Step{Name: step.name, Intent: step.intent})
		}
	}
	return r.planner.PlanSet(ctx, steps, terms)
}

// approve is the person's consent to a plan, if it still waits for that.
func (r *run) approve(ctx context.Context, id ledger.ID) error {
	err := retryOutages(ctx, func() error {
		brief, err := r.person.Brief(ctx, id)
		if err != nil {
			return err
		}
		return do(ctx, r.person, ledger.Command{Approve: &ledger.Review{PlanID: id, Digest: brief.Record.Digest}})
	})
	if ledger.Trouble(err) {
		return err
	}
	return nil
}

// beforeCheck fires a task's fault, if it is one that meets the plan or set before that is queued.
func (r *run) beforeCheck(ctx context.Context, t *task, id ledger.ID) {
	switch t.fault {
	case outsideEdit:
		r.colleague.meddle(t)
	case editBeforeCheck:
		r.colleague.editField(t)
	case editCovered:
		r.colleague.edit(t.issue, t.adder.adds)
		for giveUp := time.Now().Add(time.Minute); t.adder.sends.Load() == 0; {
			if time.Now().After(giveUp) || !sleep.For(ctx, 20*time.Millisecond) {
				return
			}
		}
	case race:
		r.race(ctx, id)
	case expire:
		// The user's retry then meets a change that no check has refused. The user counts what expires.
		if t.field != "" && t.random.IntN(2) == 0 {
			r.colleague.editField(t)
		}
		return
	default:
		return
	}
	r.fired(t.fault)
}

// race runs several `apply` commands at once. What they print is of no matter: the judge sees what they did.
func (r *run) race(ctx context.Context, id ledger.ID) {
	var running sync.WaitGroup
	for range racers {
		running.Go(func() { _ = r.command(ctx, asApplier, "racer", "apply", string(id)).Run() })
	}
	running.Wait()
}

// retryOutages repeats a call that a fault has refused, as a user would.
func retryOutages(ctx context.Context, call func() error) error {
	giveUp := time.Now().Add(2 * time.Minute)
	for {
		err := call()
		switch ledger.CodeOf(err) {
		case ledger.LedgerFull, ledger.LedgerUnavailable, ledger.RemoteUnavailable:
			if time.Now().Before(giveUp) && sleep.For(ctx, 100*time.Millisecond) {
				continue
			}
		default:
		}
		return err
	}
}
