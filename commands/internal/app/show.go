package app

import (
	"context"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// Queries read plans, events and counts. They change nothing.
type Queries struct {
	conn  *Connection
	sites *Sites
}

// Show gives a plan or a change set, with its events.
func (qs *Queries) Show(ctx context.Context, typed string) Result {
	id, err := qs.ID(ctx, typed)
	if err != nil {
		return Failure(err)
	}
	detail, err := qs.detail(ctx, id)
	if err != nil {
		return Failure(err)
	}
	p := DetailOf(detail)
	p.Events = detail.Events
	if p.Queued {
		p.HeldUp = qs.heldUp(ctx, id)
	}
	if p.AwaitsApproval() {
		p.Approvers = qs.approvers(ctx, detail)
	}
	qs.warnIfRejected(ctx, p)
	return Result{Plan: p}
}

// heldUp asks the host why a queued plan or set does not run. Not being told is no reason to fail.
func (qs *Queries) heldUp(ctx context.Context, id ledger.ID) *ledger.Error {
	l, err := qs.conn.Ledger()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterCallTimeout)
	defer cancel()
	why, _ := l.Waits(ctx, id)
	return withHint(why)
}

func (qs *Queries) detail(ctx context.Context, id ledger.ID) (projections.Detail, error) {
	queries, err := qs.conn.Projections()
	if err != nil {
		return projections.Detail{}, err
	}
	return queries.Show(ctx, id)
}

// afterCallTimeout bounds the look that tells an interrupted caller where things stand.
const afterCallTimeout = 30 * time.Second

// detailAfterCall reads a plan as it stands after a call, even one that was interrupted.
func (qs *Queries) detailAfterCall(ctx context.Context, id ledger.ID) (projections.Detail, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterCallTimeout)
	defer cancel()
	return qs.detail(ctx, id)
}

func (qs *Queries) view(ctx context.Context, id ledger.ID) (*Plan, error) {
	detail, err := qs.detailAfterCall(ctx, id)
	if err != nil {
		return nil, err
	}
	return DetailOf(detail), nil
}

// withError is the view of a plan beside what a call on it met.
func (o *Outcomes) withError(ctx context.Context, id ledger.ID, met error) *Plan {
	p := &Plan{PlanID: id, Next: command("show", id)}
	switch {
	case ledger.CodeOf(met) == ledger.PlanNotFound:
		p.Next = ""
	case ledger.Trouble(met) && ledger.ReachOf(met) == ledger.OfLedger:
		// The ledger cannot be asked.
	default:
		if whole, err := o.queries.view(ctx, id); err == nil {
			p = whole
		}
	}
	p.Error = Failure(met).Error
	return p
}
