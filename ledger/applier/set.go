package applier

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/backoff"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
)

// widthPoll is how often a run with steps to spare asks whether its site takes more.
const widthPoll = 10 * time.Millisecond

// ApplySet applies what is left of a change set. Steps on one target run in
// order and the rest side by side; a failed step stops only what needs it.
// progress, which may be nil, is told of each step that has had its turn.
func (a *Applier) ApplySet(ctx context.Context, id ledger.ID, progress func(done, total int)) error {
	steps, err := a.Ledger.Steps(ctx, id)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(steps, func(r *ledger.Record) bool { return r.State == ledger.AwaitingApproval }); i >= 0 {
		return stillOpen(id, steps, asSet(id, steps[i]).WhyNotApplicable())
	}
	if ledger.SetState(steps) == ledger.Applied {
		last := slices.MaxFunc(steps, func(a, b *ledger.Record) int { return a.Updated.Compare(b.Updated) })
		return asSet(id, last).WhyNotApplicable()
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
	// down has the sites on which every step would meet the same refusal.
	down := map[string]bool{}
	next, widths, onSite := successors(steps, followers), new(widths), map[string]int{}
	running, done, halted := 0, 0, false
	start := func(i int, after ledger.ID) {
		r, run := steps[i], &stepRun{ledger.Run{Next: operationsAfter(steps, next, i), After: after}, widths}
		if halted || down[r.Site] {
			return
		}
		running++
		onSite[r.Site]++
		go func() {
			r, err := a.applyStep(ctx, r, run)
			turns <- turn{i, r, err}
		}()
	}
	poll := time.NewTicker(widthPoll)
	defer poll.Stop()
	for {
		for ; len(ready) > 0 && onSite[steps[ready[0]].Site] < widths.of(steps[ready[0]].Site); ready = ready[1:] {
			start(ready[0], "")
		}
		if running == 0 {
			return cause
		}
		var t turn
		select {
		case t = <-turns:
		case <-poll.C:
			halted = halted || ctx.Err() != nil
			continue
		}
		onSite[steps[t.step].Site]--
		widths.connectors.LoadOrStore(steps[t.step].Site, nil)
		// A step that an earlier run applied has left no check to share.
		clean := t.err == nil && steps[t.step].State == ledger.Planned && t.record.State == ledger.Applied && t.record.Receipt.Verified
		running, done, steps[t.step] = running-1, done+1, t.record
		code := ledger.CodeOf(t.err)
		if code == ledger.WriteUncertain || (cause == nil && t.record.State.Open() && code != ledger.PlanBlocked) {
			cause = t.err
		}
		if t.record.State.Waiting() {
			down[t.record.Site] = down[t.record.Site] || ledger.ReachOf(t.err) == ledger.OfSite
			halted = halted || ledger.ReachOf(t.err) == ledger.OfLedger
		}
		halted = halted || ctx.Err() != nil
		for _, i := range followers[t.step] {
			switch waits[i]--; {
			case waits[i] > 0:
			case i == next[t.step] && clean:
				start(i, t.record.ID) // at once, in the place of the step before, while that one's check is good
			default:
				ready = append(ready, i)
			}
		}
		if progress != nil {
			progress(done, len(steps))
		}
	}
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
func (a *Applier) applyStep(ctx context.Context, r *ledger.Record, run *stepRun) (*ledger.Record, error) {
	if r.State == ledger.Uncertain {
		after, err := a.Reconcile(ctx, r.ID)
		return cmp.Or(after, r), err
	}
	for tries := 0; r.State == ledger.Planned || r.State == ledger.Claimed; tries++ {
		brief, err := a.Ledger.Brief(ctx, r.ID)
		if err != nil {
			return r, err
		}
		result, err := a.applyInRun(ctx, brief, run)
		r = cmp.Or(result.Record, r)
		if ledger.CodeOf(err) != ledger.PlanClaimed || !sleep.For(ctx, backoff.Pause(tries, firstPause, lastPause)) {
			return r, err
		}
	}
	return r, nil
}
