package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/sleep"
)

const (
	planners = 16
	// lead is how far planning runs ahead of the writes. The queue then stays busy, and faults meet planning too.
	lead   = 200
	racers = 3
)

// planAll hands every task to the ledger, in order.
func (r *run) planAll(ctx context.Context) error {
	g, ctx := group(ctx, planners)
	for _, t := range r.tasks {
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

func (r *run) plan(ctx context.Context, t *task) error {
	terms := ledger.Terms{Reason: t.Key, TTL: time.Hour, Queue: t.fault != outsideEdit && t.fault != race}
	if t.index%8 == 7 {
		terms.IdempotencyKey = t.Key
	}
	var plan *ledger.Record
	err := insist(ctx, func() error {
		result, err := r.planner.Plan(ctx, t.intent, terms)
		if plan = result.Record; plan != nil {
			t.Acknowledged = append(t.Acknowledged, plan.ID)
		}
		return err
	})
	if err == nil && plan.State == ledger.AwaitingApproval {
		err = do(ctx, r.person, ledger.Command{Approve: &ledger.Review{PlanID: plan.ID, Digest: plan.Digest}})
	}
	if err != nil || terms.Queue {
		return err
	}
	if t.fault == outsideEdit {
		t.disturb()
		t.Stale = true
	} else {
		r.race(ctx, plan.ID)
	}
	r.fired(t.fault)
	// A racer may have got there first.
	if err := do(ctx, r.planner.Ledger, ledger.Command{Queue: &ledger.Review{PlanID: plan.ID}}); ledger.CodeOf(err).Exit() != 3 && ledger.CodeOf(err) != ledger.WriteUncertain {
		return err
	}
	return nil
}

// race runs several `apply` commands at once. What they print is of no matter: the judge sees what they did.
func (r *run) race(ctx context.Context, id ledger.ID) {
	var running sync.WaitGroup
	for range racers {
		running.Go(func() { _ = r.command(ctx, asApplier, "racer", "apply", string(id)).Run() })
	}
	running.Wait()
}

// insist repeats a call that a fault has refused, as a user would.
func insist(ctx context.Context, call func() error) error {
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
