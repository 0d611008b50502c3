package app

import (
	"context"
	"time"

	"github.com/planledger/planledger/commands/audit"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// CheckPolicy replays a period of the history under another policy.
func (a *App) CheckPolicy(ctx context.Context, policy ledger.Policy, since time.Time, limit int) (audit.Replay, error) {
	views, err := a.Views()
	if err != nil {
		return audit.Replay{}, err
	}
	history := audit.FromViews(views, projections.LogQuery{Filter: projections.Filter{Since: since}})
	if since.IsZero() {
		return audit.ReplayPolicy(ctx, history, policy, limit)
	}
	// The period starts under the last policy that was set before it.
	inForce := audit.FromViews(views, projections.LogQuery{
		Filter: projections.Filter{Until: since}, Types: []ledger.EventType{ledger.PolicySetEvent}, Backward: true, Limit: 1,
	})
	return audit.ReplayPolicy(ctx, func(ctx context.Context, each func([]byte) error) error {
		if err := inForce(ctx, each); err != nil {
			return err
		}
		return history(ctx, each)
	}, policy, limit)
}
