package app

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/projections"
)

// Applying sends plans, and settles those whose outcome is uncertain.
type Applying struct {
	conn     *Connection
	sites    *Sites
	queries  *Queries
	outcomes *Outcomes
	reviews  *Reviews
	applier  lazy[*applier.Applier]
}

// ApplyOptions may all be left out.
type ApplyOptions struct {
	// Progress is told how far a change set is.
	Progress func(done, total int)
	// Timeout bounds the wait for a team's applier.
	Timeout time.Duration
	// Paused is called before that wait, if the ledger is paused.
	Paused func()
}

// NewApplier makes an applier for the caller to close.
func (a *Applying) NewApplier(log *slog.Logger) (*applier.Applier, error) {
	l, err := a.conn.Ledger()
	if err != nil {
		return nil, err
	}
	config := applier.Config{Ledger: l, Drivers: a.sites.drivers, Tokens: a.sites.knownTokens, Log: log}
	// A member of a team needs no home.
	if home, err := a.conn.settings.Home(); err == nil {
		config.LockDir = filepath.Join(home, "claimants")
	}
	return applier.New(config), nil
}

func (a *Applying) ownApplier() (*applier.Applier, error) {
	return a.applier.get(func() (*applier.Applier, error) { return a.NewApplier(nil) })
}

// Apply applies plans or sets, in the order given. For a member of a team who may
// not claim, it queues them and waits.
func (a *Applying) Apply(ctx context.Context, typed []string, o ApplyOptions) Result {
	ids, err := a.queries.IDs(ctx, typed)
	if err != nil {
		return Failure(err)
	}
	ap, err := a.ownApplier()
	if err != nil {
		return Failure(err)
	}
	claims, err := a.mayClaim(ctx)
	if err != nil {
		return Failure(err)
	}
	return eachID(ids, len(typed), true, func(id ledger.ID) *Plan {
		brief, err := ap.Ledger.Brief(ctx, id)
		switch {
		case err != nil:
			return a.outcomes.withError(ctx, id, err)
		case !claims:
			return a.applyByQueue(ctx, id, o)
		case brief.Record.Set != nil:
			return a.outcomes.withError(ctx, id, ap.ApplySet(ctx, id, o.Progress))
		}
		done, err := ap.ApplyBrief(ctx, brief)
		r := cmp.Or(done.Record, brief.Record)
		switch {
		case r.Queued && r.Superseded():
			return a.outcomes.retried(ctx, r, err)
		case r.Queued && r.State.Open():
			err = applier.WhileQueued(id, err)
		}
		p := PlanOf(projections.Item{Record: r, Plan: brief.Plan})
		p.Error = Failure(err).Error
		return p
	})
}

// retried answers for a queued plan that has failed, by the retry that the ledger
// made of it: the failure alone would say that nothing will be written.
func (o *Outcomes) retried(ctx context.Context, failed *ledger.Record, met error) *Plan {
	return o.judged(ctx, failed.ID, func(r *ledger.Record) error {
		switch {
		case r.ID == failed.ID:
			return met
		case r.State == ledger.Planned || r.State == ledger.Claimed:
			return applier.MayYetHappen(r.ID, "it retries plan "+string(failed.ID)+", which met "+failed.Failure.Error())
		}
		return r.WhyNotApplicable()
	})
}

func (a *Applying) mayClaim(ctx context.Context) (bool, error) {
	if team, err := a.conn.settings.Team(); team == "" {
		return true, err
	}
	caller, err := a.conn.Caller(ctx)
	return caller.Has(ledger.ApplierRole), err
}

func (a *Applying) applyByQueue(ctx context.Context, id ledger.ID, o ApplyOptions) *Plan {
	p, err := a.queries.view(ctx, id)
	if err != nil {
		return a.outcomes.withError(ctx, id, err)
	}
	// A refusal must not leave the plan to be sent by itself once it is approved.
	if p.AwaitsApproval() {
		waiting := ledger.Record{ID: id, State: ledger.AwaitingApproval, Origin: ledger.Origin{Rule: p.Rule}}
		p.Error = waiting.WhyNotApplicable()
		return p
	}
	if err := a.reviews.queue(ctx, id); err != nil && !speaksOfAStep(p, err) {
		return a.outcomes.withError(ctx, id, err)
	}
	if o.Paused != nil {
		if status, err := a.queries.Status(ctx); err == nil && status.Paused {
			o.Paused()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Timeout, DefaultWait))
	defer cancel()
	return a.outcomes.await(ctx, id, o.Progress)
}
