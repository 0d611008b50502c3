package applier

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/sleep"
)

// setConcurrency is how many steps of a set are applied side by side.
const setConcurrency = 16

// ApplySet applies what is left of a change set. Steps on one target run in
// order and the rest side by side; a failed step stops only what needs it.
// progress, which may be nil, is told of each step that has had its turn.
func (a *Applier) ApplySet(ctx context.Context, id ledger.ID, progress func(done, total int)) error {
	steps, err := a.Ledger.Steps(ctx, id)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(steps, func(r *ledger.Record) bool { return r.State == ledger.AwaitingApproval }); i >= 0 {
		return asSet(id, steps[i]).Standing()
	}
	if ledger.SetState(steps) == ledger.Applied {
		last := slices.MaxFunc(steps, func(a, b *ledger.Record) int { return a.Updated.Compare(b.Updated) })
		return asSet(id, last).Standing()
	}
	stopped := a.runSteps(ctx, steps, progress)
	// What the run has seen stands if the ledger cannot be asked again.
	if latest, err := a.Ledger.Steps(context.WithoutCancel(ctx), id); err == nil {
		steps = latest
	}
	return SetOutcome(id, steps, stopped)
}

// asSet lets one step speak for its set.
func asSet(id ledger.ID, step *ledger.Record) *ledger.Record {
	set := *step
	set.ID, set.Receipt, set.Successor = id, nil, ""
	return &set
}

// SetOutcome is nil for a set whose steps were all applied as planned. cause is
// why a step is still open, if that is known.
func SetOutcome(id ledger.ID, steps []*ledger.Record, cause error) error {
	applied := 0
	var first, mismatch, unsure error
	for _, r := range steps {
		switch {
		case r.State == ledger.Applied:
			applied++
			mismatch = cmp.Or(mismatch, Outcome(r))
		case r.State == ledger.Uncertain:
			unsure = cmp.Or(unsure, Outcome(r))
		case r.State != ledger.Planned:
			first = cmp.Or(first, Outcome(r))
		}
	}
	why := cmp.Or(unsure, cause, first)
	queued := slices.ContainsFunc(steps, func(r *ledger.Record) bool { return r.Queued && r.State.Open() })
	switch {
	case applied == len(steps):
		return mismatch
	case queued && why == nil:
		why = MayYetHappen(id, "steps of it are queued")
	case queued && applied == 0:
		why = WhileQueued(id, why)
	case why == nil:
		why = ledger.Errorf(ledger.PlanBlocked, "steps of set %s have yet to run", id).WithHint("Run `planledger apply %s`.", id)
	}
	if applied == 0 {
		return why
	}
	return ledger.Errorf(ledger.WritePartial, "%d of %d steps are applied: %s", applied, len(steps), ledger.AsError(why).Message).
		WithHint("Do not plan the set again. Run `planledger retry %[1]s` for failed steps, `planledger reconcile %[1]s` for uncertain ones, then `planledger apply %[1]s`.", id).
		WithDetails(ledger.Details{PlanID: id, Status: ledger.Partial})
}

// runSteps gives each step its turn, and updates steps. It returns the first
// error that left a step as it was, or may have written unrecorded.
func (a *Applier) runSteps(ctx context.Context, steps []*ledger.Record, progress func(done, total int)) (cause error) {
	waits, followers := stepOrder(steps)
	var ready []int
	for i := range steps {
		if waits[i] == 0 {
			ready = append(ready, i)
		}
	}
	type turn struct {
		step   int
		record *ledger.Record
		err    error
	}
	turns := make(chan turn)
	for running, done, halted := 0, 0, false; ; {
		for ; len(ready) > 0 && running < setConcurrency && !halted; running++ {
			go func(i int, r *ledger.Record) {
				r, err := a.applyStep(ctx, r)
				turns <- turn{i, r, err}
			}(ready[0], steps[ready[0]])
			ready = ready[1:]
		}
		if running == 0 {
			return cause
		}
		t := <-turns
		running, done, steps[t.step] = running-1, done+1, t.record
		code := ledger.CodeOf(t.err)
		if code == ledger.WriteUncertain || (cause == nil && t.record.State.Open() && code != ledger.PlanBlocked) {
			cause = t.err
		}
		halted = halted || ctx.Err() != nil || (t.record.State.Waiting() && haltsSet(code))
		for _, next := range followers[t.step] {
			if waits[next]--; waits[next] == 0 {
				ready = append(ready, next)
			}
		}
		if progress != nil {
			progress(done, len(steps))
		}
	}
}

// haltsSet reports whether every other step would meet the same refusal.
func haltsSet(code ledger.Code) bool {
	return slices.Contains([]ledger.Code{
		ledger.AuthFailed, ledger.RemoteUnavailable, ledger.RateLimited, ledger.SetupRequired, ledger.Forbidden, ledger.SandboxBlocked,
		ledger.LedgerPaused, ledger.LedgerSealed, ledger.LedgerUnavailable, ledger.LedgerDamaged, ledger.LedgerFull,
	}, code)
}

// stepOrder gives how many steps each one waits for, and which ones wait for it.
func stepOrder(steps []*ledger.Record) (waits []int, followers [][]int) {
	waits, followers = make([]int, len(steps)), make([][]int, len(steps))
	index := map[ledger.ID]int{}
	for i, r := range steps {
		for _, id := range slices.AppendSeq(slices.Clone(r.Step.After), maps.Values(r.Step.Needs)) {
			if earlier, ok := index[id]; ok {
				waits[i]++
				followers[earlier] = append(followers[earlier], i)
			}
		}
		// Steps name one another by their first plans.
		index[r.First()] = i
	}
	return waits, followers
}

// applyStep takes a step as far as it goes. If another process is at work on it,
// it waits for that one's outcome.
func (a *Applier) applyStep(ctx context.Context, r *ledger.Record) (*ledger.Record, error) {
	if r.State == ledger.Uncertain {
		after, err := a.Reconcile(ctx, r.ID)
		return cmp.Or(after, r), err
	}
	for pause := firstPause; r.State == ledger.Planned || r.State == ledger.Claimed; pause = min(2*pause, lastPause) {
		result, err := a.Apply(ctx, r.ID)
		if r = cmp.Or(result.Record, r); ledger.CodeOf(err) != ledger.PlanClaimed || !sleep.For(ctx, pause) {
			return r, err
		}
	}
	return r, nil
}
