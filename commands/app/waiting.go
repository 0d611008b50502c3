package app

import (
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/projections"
)

// DefaultWait is how long a caller waits for an outcome, unless it says.
const DefaultWait = 5 * time.Minute

// Wait waits until plans or sets have ended, following automatic retries.
func (a *App) Wait(ctx context.Context, ids []string, timeout time.Duration) Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return each(ids, true, func(id ledger.ID) *Plan { return a.await(ctx, id, nil) })
}

// await answers by where the plan stands when the wait ends, however it ends.
func (a *App) await(ctx context.Context, id ledger.ID, progress func(done, total int)) *Plan {
	l, err := a.Ledger()
	if err != nil {
		return &Plan{PlanID: id, Error: Failure(err).Error}
	}
	if last, _ := l.Await(ctx, id); last != nil {
		if id = last.ID; last.Set != nil {
			awaitSteps(ctx, l, id, progress)
		}
	}
	return a.judged(ctx, id, func(r *ledger.Record) error {
		if r.State.Open() && r.State != ledger.Uncertain {
			return applier.MayYetHappen(id, "it is still "+string(r.State))
		}
		return applier.Outcome(r)
	})
}

// judged is the view of a plan or set whose write is another process's, with the
// error that outcome finds in it. Not being able to look proves nothing.
func (a *App) judged(ctx context.Context, id ledger.ID, outcome func(*ledger.Record) error) *Plan {
	detail, err := a.continued(ctx, id)
	switch {
	case ledger.CodeOf(err) == ledger.PlanNotFound:
		return a.after(ctx, id, err)
	case err != nil:
		return &Plan{PlanID: id, Next: command("wait", id), Error: Failure(applier.MayYetHappen(id, ledger.AsError(err).Message)).Error}
	case detail.Record.Set == nil:
		err = outcome(detail.Record)
	default:
		steps := make([]*ledger.Record, len(detail.Steps))
		var worst error
		for i, step := range detail.Steps {
			steps[i] = step.Record
			if err := outcome(step.Record); err != nil && (worst == nil || exitOf(err) > exitOf(worst)) {
				worst = err
			}
		}
		if worst != nil {
			err = applier.SetOutcome(id, steps, worst)
		}
	}
	p := DetailOf(detail)
	p.Error = Failure(err).Error
	return p
}

// continued looks at a plan or, if the ledger has retried it, at that retry.
func (a *App) continued(ctx context.Context, id ledger.ID) (projections.Detail, error) {
	detail, err := a.lookLast(ctx, id)
	for err == nil && detail.Record.Superseded() {
		next, err := a.lookLast(ctx, detail.Record.Successor)
		if err != nil || !next.Record.Automatic {
			return detail, err
		}
		detail = next
	}
	return detail, err
}

func exitOf(err error) int { return ledger.CodeOf(err).Exit() }

// awaitSteps waits for each step that can still run. One that needs what a
// failed step should have made cannot, nor can one that comes after it.
func awaitSteps(ctx context.Context, l *client.Client, set ledger.ID, progress func(done, total int)) {
	steps, err := l.Steps(ctx, set)
	// Steps name earlier ones, by their first plans.
	reached := map[ledger.ID]ledger.State{}
	for i, r := range steps {
		stuck := slices.ContainsFunc(r.Step.After, func(id ledger.ID) bool { return reached[id].Waiting() })
		for _, id := range r.Step.Needs {
			stuck = stuck || reached[id] != ledger.Applied
		}
		if err == nil && !stuck && r.State != ledger.Applied {
			r, err = l.Await(ctx, r.ID)
		}
		if err != nil {
			return
		}
		reached[r.First()] = r.State
		if progress != nil {
			progress(i+1, len(steps))
		}
	}
}
