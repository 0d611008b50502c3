package connectors

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// PlanSource gives a read what the ledger knows of the site's plans. It returns nil where there is no ledger yet: a read
// never makes one.
type PlanSource func() (*ledger.Scope, error)

// ReadWithPlans is [Read] for an answer that points out this ledger's plans.
func ReadWithPlans[C ledger.Connector, Request, Answer any](
	u Usage, read func(C, context.Context, Request, PlanSource) (Answer, error), view func(*Writer, Answer),
) Command[C] {
	return command(u, Reads, view, func(c C, ctx context.Context, r Request, w Workspace) (Answer, error) {
		return read(c, ctx, r, w.Plans)
	})
}
