package app

import (
	"context"
	"slices"

	"github.com/planledger/planledger/ledger"
)

// Inbox lists what awaits approval, oldest first. A change set stands for its steps.
func (qs *Queries) Inbox(ctx context.Context) ([]ledger.ID, error) {
	queries, err := qs.conn.Projections()
	if err != nil {
		return nil, err
	}
	in, err := queries.Inbox(ctx, maxInbox)
	return in.IDs, err
}

// maxInbox keeps the ids within one reply. The next walk through the inbox has the rest.
const maxInbox = 30_000

// NotAwaiting answers a wish to approve a plan that awaits no approval. One that
// has yet to be sent needs nothing. Of any other, the ledger says why it is too late.
func (rv *Reviews) NotAwaiting(ctx context.Context, shown *Plan) Result {
	if shown.Status == ledger.Planned || shown.Counts[ledger.Planned] > 0 {
		return Result{Plan: shown}
	}
	// With no digest this approves nothing, whatever has become of the plan since.
	return rv.ApproveShown(ctx, &Plan{PlanID: shown.PlanID}, "", false)
}

// Reviewed is the result of a walk through the inbox, for which some ids may have
// been typed. Each plan carries the error that it met.
func Reviewed(typed int, plans []*Plan) Result {
	if typed == 1 && len(plans) == 1 {
		return alone(plans[0])
	}
	// A plan that was only approved, or was rejected, is no write that is missing.
	tried := slices.DeleteFunc(slices.Clone(plans), func(p *Plan) bool { return p.Error == nil && p.Status != ledger.Applied })
	return Result{Plans: append([]*Plan{}, plans...), Error: together(tried, true).Error}
}
