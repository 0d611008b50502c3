package app

import (
	"context"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/projections"
)

// Planning makes plans and change sets. It sends nothing.
type Planning struct {
	conn    *Connection
	sites   *Sites
	queries *Queries
	// Files says which files the plans may send.
	Files FileReach
}

// Plan plans one write. Nothing is sent.
func (pl *Planning) Plan(ctx context.Context, intent ledger.Intent, terms ledger.Terms) Result {
	return pl.planWith(ctx, terms, func(p *planner.Planner) (planner.Result, error) { return p.Plan(ctx, intent, terms) })
}

// PlanSet plans a change set.
func (pl *Planning) PlanSet(ctx context.Context, steps []ledger.Step, terms ledger.Terms) Result {
	return pl.planWith(ctx, terms, func(p *planner.Planner) (planner.Result, error) { return p.PlanSet(ctx, steps, terms) })
}

// Retry plans afresh a plan, or the steps of a set, that failed or expired.
// Only with overwrite does it plan over someone's change.
func (pl *Planning) Retry(ctx context.Context, typed string, terms ledger.Terms, overwrite bool) Result {
	id, err := pl.queries.ID(ctx, typed)
	if err != nil {
		return Failure(err)
	}
	retry := planner.Planner.Retry
	if overwrite {
		retry = planner.Planner.Overwrite
	}
	return pl.planWith(ctx, terms, func(p *planner.Planner) (planner.Result, error) { return retry(*p, ctx, id, terms) })
}

// Undo plans the writes that take applied plans or sets back.
func (pl *Planning) Undo(ctx context.Context, typed []string, terms ledger.Terms) Result {
	ids, err := pl.queries.IDs(ctx, typed)
	if err != nil {
		return Failure(err)
	}
	return pl.undo(ctx, ids, terms)
}

func (pl *Planning) undo(ctx context.Context, ids []ledger.ID, terms ledger.Terms) Result {
	return pl.planWith(ctx, terms, func(p *planner.Planner) (planner.Result, error) { return p.Undo(ctx, ids, terms) })
}

func (pl *Planning) planWith(ctx context.Context, terms ledger.Terms, plan func(*planner.Planner) (planner.Result, error)) Result {
	l, err := pl.conn.Ledger()
	if err != nil {
		return Failure(err)
	}
	made, err := plan(&planner.Planner{Ledger: l, Drivers: pl.sites.drivers, Tokens: pl.sites.knownTokens, Open: pl.openFile})
	if err != nil {
		return Failure(err)
	}
	p := PlanOf(projections.Item{Record: made.Record, Plan: made.Plan})
	// The plan exists and may be queued, so a failed look at it is no failure.
	if made.Plan == nil {
		if whole, err := pl.queries.view(ctx, p.PlanID); err == nil {
			p = whole
		}
	}
	p.Existing = made.Existing
	for _, note := range made.Notes {
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
	pl.queries.warnIfRejected(ctx, p)
	return Result{Plan: p}
}
