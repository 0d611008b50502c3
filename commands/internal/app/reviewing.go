package app

import (
	"context"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// Reviews decide on plans that wait: they queue, approve, reject or cancel them.
type Reviews struct {
	conn     *Connection
	queries  *Queries
	outcomes *Outcomes
}

// Queue lets appliers take plans or sets.
func (rv *Reviews) Queue(ctx context.Context, ids []string) Result {
	return rv.queries.each(ctx, ids, false, func(id ledger.ID) *Plan {
		return rv.outcomes.afterQueueing(ctx, id, rv.queue(ctx, id))
	})
}

func (rv *Reviews) queue(ctx context.Context, id ledger.ID) error {
	err := rv.conn.do(ctx, ledger.Command{Queue: &ledger.Review{PlanID: id}})
	if client.MayHaveHappened(err) {
		return ledger.Errorf(ledger.WriteUncertain, "the ledger did not say whether %s was queued, so the write may yet happen", id).
			WithHint("Do not plan it again. Run `%s`.", command("show", id)).WithDetails(ledger.Details{PlanID: id})
	}
	return err
}

// Cancel ends plans, or the steps of sets, that have not been claimed.
func (rv *Reviews) Cancel(ctx context.Context, ids []string, note string) Result {
	return rv.queries.each(ctx, ids, false, func(id ledger.ID) *Plan {
		return rv.outcomes.withError(ctx, id, rv.conn.do(ctx, ledger.Command{Cancel: &ledger.Review{PlanID: id, Note: note}}))
	})
}

// Reject is an approver's no.
func (rv *Reviews) Reject(ctx context.Context, ids []string, note string) Result {
	return rv.queries.each(ctx, ids, false, func(id ledger.ID) *Plan {
		return rv.outcomes.withError(ctx, id, rv.conn.do(ctx, ledger.Command{Reject: &ledger.Review{PlanID: id, Note: note}}))
	})
}

// Approve is a person's yes to plans or sets as they now stand.
func (rv *Reviews) Approve(ctx context.Context, ids []string, note string) Result {
	return rv.queries.each(ctx, ids, false, func(id ledger.ID) *Plan {
		p, err := rv.queries.view(ctx, id)
		if err != nil {
			return rv.outcomes.withError(ctx, id, err)
		}
		return rv.approve(ctx, p, note, false)
	})
}

// ApproveShown approves exactly what a person was shown. Elicited says that an
// MCP client asked them, which counts only where policy allows it.
func (rv *Reviews) ApproveShown(ctx context.Context, shown *Plan, note string, elicited bool) Result {
	return alone(rv.approve(ctx, shown, note, elicited))
}

func (rv *Reviews) approve(ctx context.Context, shown *Plan, note string, elicited bool) *Plan {
	review := &ledger.Review{PlanID: shown.PlanID, Digest: shown.Digest, Note: note, Elicited: elicited}
	return rv.outcomes.withError(ctx, shown.PlanID, rv.conn.do(ctx, ledger.Command{Approve: review}))
}
