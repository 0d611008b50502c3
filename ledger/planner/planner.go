// Package planner turns what a user asks for into plans: it has a connector
// settle the names and derive the write, and hands the result to the ledger.
// It writes nothing to any remote.
package planner

import (
	"cmp"
	"context"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// Planner is safe for concurrent use.
type Planner struct {
	Ledger  *client.Client
	Drivers ledger.Drivers
	Tokens  secret.Tokens
	// Open opens the files that inputs name. Without it, no file can be sent.
	Open Opener
}

// Result is a plan or a change set.
type Result struct {
	Record *ledger.Record
	// Plan is nil for a set, and for an existing plan.
	Plan *ledger.Plan
	// Existing is true when the ledger gave back what it already had.
	Existing bool
	// Notes say what was left out, and why.
	Notes []string
}

// Plan plans one write, or a change set if the request stands for several.
func (p Planner) Plan(ctx context.Context, intent ledger.Intent, terms ledger.Terms) (Result, error) {
	if err := terms.Validate(); err != nil {
		return Result{}, err
	}
	d := p.parse(ledger.Step{Site: terms.Site, Intent: intent})
	if d.err != nil {
		return Result{}, d.err
	}
	if d.expands() {
		return p.planSet(ctx, []*draft{d}, terms)
	}
	o := &order{drafts: []*draft{d}, terms: terms}
	return p.fill(ctx, o, func() (Result, error) {
		if d.err == nil && len(d.refs) > 0 {
			d.err = ledger.Errorf(ledger.InputInvalid, "%s stands for a step of a change set, and this is a single plan", d.refs[0]).
				WithNext(hint.PlanTogether)
		}
		if d.err != nil {
			return Result{}, d.err
		}
		return p.create(ctx, &ledger.Create{Plan: d.plan, Terms: terms, Since: o.prepared.Position})
	})
}

// order is parsed steps that are to become one plan, or one change set.
type order struct {
	drafts []*draft
	terms  ledger.Terms
	set    bool
	// notes say what the expansion of a request left out.
	notes []string

	// asked and prepared are what [Planner.fill] asked the ledger, and was told.
	asked    string
	prepared client.Prepared
}

// fill gives back what the ledger already has for the order. Failing that, it
// expands and resolves the drafts, and has finish judge them and make the plans.
func (p Planner) fill(ctx context.Context, o *order, finish func() (Result, error)) (_ Result, err error) {
	if err := p.takeFiles(ctx, o); err != nil {
		return Result{}, err
	}
	if d := o.drafts[0]; o.set {
		o.asked = askedOf(o.drafts)
	} else if o.terms.IdempotencyKey != "" {
		o.asked = ledger.Asked(d.connector.Site(), d.Intent)
	}
	question := client.Prepare{Set: o.set && !o.terms.AllowDuplicate, IdempotencyKey: o.terms.IdempotencyKey, Asked: o.asked}
	if o.prepared, err = p.prepare(ctx, question, o.terms); err != nil {
		return Result{}, err
	}
	if o.prepared.Existing != nil {
		return p.existing(ctx, o.prepared.Existing, o.terms)
	}
	if err := p.expand(ctx, o); err != nil {
		return Result{}, err
	}
	if err := p.resolve(ctx, o.drafts, nil, o.prepared); err != nil {
		return Result{}, err
	}
	if ended := o.prepared.Ended; ended != nil {
		if err := p.guardRepeat(ctx, ended, o.drafts); err != nil {
			return Result{}, err
		}
	}
	return finish()
}

// prepare asks the ledger first, so that a known key or a missing role costs the
// remote nothing.
func (p Planner) prepare(ctx context.Context, question client.Prepare, terms ledger.Terms) (client.Prepared, error) {
	prepared, err := p.Ledger.Prepare(ctx, question)
	if err != nil {
		return prepared, err
	}
	return prepared, cmp.Or(prepared.Caller.Require("plan", ledger.PlannerRole), p.Tokens.Under(prepared.Policy.Secrets).RefuseInTerms(terms))
}

func (p Planner) existing(ctx context.Context, r *ledger.Record, terms ledger.Terms) (Result, error) {
	if terms.Queue && (r.Set != nil || r.State.Waiting()) {
		// One that has moved on meanwhile needs no queueing, and comes back as it is.
		queued, err := p.Ledger.Do(ctx, ledger.Command{Queue: &ledger.Review{PlanID: r.ID}})
		if queued == nil || ledger.CodeOf(err) == ledger.Forbidden {
			return Result{}, unacknowledged(err, r.ID, terms)
		}
		r = queued
	}
	return Result{Record: r, Existing: true}, nil
}

func (p Planner) create(ctx context.Context, c *ledger.Create) (Result, error) {
	c.PlanID = ledger.NewID(time.Now())
	r, err := p.Ledger.Do(ctx, ledger.Command{Create: c})
	switch {
	case err != nil:
		return Result{}, unacknowledged(err, c.PlanID, c.Terms)
	case r.ID != c.PlanID:
		return Result{Record: r, Existing: true}, nil
	}
	return Result{Record: r, Plan: c.Plan}, nil
}

// unacknowledged keeps a lost answer from passing for "nothing was written" when
// the ledger may hold a queued plan.
func unacknowledged(err error, id ledger.ID, terms ledger.Terms) error {
	if !terms.Queue || !client.MayHaveHappened(err) {
		return err
	}
	return ledger.Errorf(ledger.WriteUncertain, "the ledger never answered, so plan %s may be queued: %s", id, ledger.AsError(err).Message).
		WithNextFor(hint.ShowBeforePlanning, id).
		WithDetails(ledger.Details{PlanID: id})
}
