package app

import (
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

const (
	// DefaultWait is how long a caller waits for an outcome, unless it says.
	DefaultWait = 5 * time.Minute
	// personPoll is quick beside the person who is waited for.
	personPoll = 250 * time.Millisecond
)

// Wait waits until plans or sets have ended, following automatic retries. The wait
// for one that is not queued also ends with its approval, since nobody else would send it.
func (o *Outcomes) Wait(ctx context.Context, ids []string, timeout time.Duration) Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var last *Plan
	result := o.queries.each(ctx, ids, true, func(id ledger.ID) *Plan {
		last = o.await(ctx, id, nil)
		return last
	})
	// A plan that still waits is shown beside the reason, with its approval and its next command.
	if len(ids) == 1 && last != nil && last.Status.Waiting() {
		last.Error, result.Plan = nil, last
	}
	return result
}

// ShowAfterWait is [Outcomes.Wait] for a caller who asked to see a plan, and not for its
// write: one that is ready for them to apply is no error.
func (o *Outcomes) ShowAfterWait(ctx context.Context, typed string, timeout time.Duration) Result {
	waited := o.Wait(ctx, []string{typed}, timeout)
	if ledger.CodeOf(waited.Err()) == ledger.PlanBlocked {
		shown := o.queries.Show(ctx, typed)
		if shown.Plan != nil {
			shown.Events = nil // No other end of a wait has them, and they repeat the plan at length.
		}
		return shown
	}
	return waited
}

// await answers by where the plan stands when the wait ends, however it ends.
func (o *Outcomes) await(ctx context.Context, id ledger.ID, progress func(done, total int)) *Plan {
	l, err := o.conn.Ledger()
	if err != nil {
		return &Plan{PlanID: id, Error: Failure(err).Error}
	}
	if plans := awaitApproval(ctx, l, id); !justApproved(plans) {
		awaitEnds(ctx, l, plans, progress)
	}
	return o.current(ctx, id)
}

// plansOf gives the newest plan of each step of a set, or the plan itself.
func plansOf(ctx context.Context, l *client.Client, id ledger.ID) ([]*ledger.Record, error) {
	brief, err := l.Brief(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case brief.Record.Set != nil:
		return l.Steps(ctx, id)
	}
	return []*ledger.Record{brief.Record}, nil
}

func needsPerson(r *ledger.Record) bool { return r.State == ledger.AwaitingApproval && !r.Queued }

// awaitApproval gives the plans of id once none needs a person, or nil if the wait is cut short.
func awaitApproval(ctx context.Context, l *client.Client, id ledger.ID) []*ledger.Record {
	for {
		plans, err := plansOf(ctx, l, id)
		i := slices.IndexFunc(plans, needsPerson)
		if err != nil {
			return nil
		}
		if i < 0 {
			return plans
		}
		// One step stands for its set, which may have thousands.
		for one := plans[i : i+1]; needsPerson(one[0]); {
			sleep.For(ctx, personPoll)
			if one, err = plansOf(ctx, l, one[0].ID); err != nil {
				return nil
			}
		}
	}
}

// justApproved reports whether the last thing that happened to the plans was an
// approval that no applier will act on.
func justApproved(plans []*ledger.Record) bool {
	var last *ledger.Record
	for _, r := range plans {
		if last == nil || r.LastSeq() > last.LastSeq() {
			last = r
		}
	}
	return last != nil && last.State == ledger.Planned && last.Approval != nil && !last.Queued
}

// awaitEnds waits for each plan in turn, but for no step that is stuck behind another's failure.
func awaitEnds(ctx context.Context, l *client.Client, plans []*ledger.Record, progress func(done, total int)) {
	stuck := stuckSteps(plans)
	for i, was := range plans {
		if was.State != ledger.Applied && !stuck[i] {
			now, err := l.Await(ctx, was.ID)
			if err != nil {
				return
			}
			// A step that was simply applied changes nothing for those after it.
			if plans[i] = now; was.State == ledger.Uncertain || now.State != ledger.Applied || now.LacksKey() {
				stuck = stuckSteps(plans)
			}
		}
		if progress != nil && len(plans) > 1 {
			progress(i+1, len(plans))
		}
	}
}

// stuckSteps says which of a set's steps wait for an earlier one that will not be
// applied without help. A plan by itself is never stuck.
func stuckSteps(plans []*ledger.Record) []bool {
	stuck := make([]bool, len(plans))
	if len(plans) > 1 {
		for i, outlook := range ledger.Outlooks(plans) {
			stuck[i] = outlook != ledger.Clear && plans[i].State.Waiting()
		}
	}
	return stuck
}
