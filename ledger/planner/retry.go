package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// briefsAtOnce is how many briefs are asked for side by side, and so share a request.
const briefsAtOnce = 128

// Retry plans a failed or expired plan afresh, as its one successor. Of a change
// set it retries every such step. It refuses to plan over someone's change to a
// field that the plan replaces, and leaves out the steps that would.
func (p Planner) Retry(ctx context.Context, id ledger.ID, terms ledger.Terms) (Result, error) {
	return p.retry(ctx, id, terms, p.refuseOverwrites)
}

// Overwrite is [Planner.Retry] for a user who has seen such changes, and wants them replaced.
func (p Planner) Overwrite(ctx context.Context, id ledger.ID, terms ledger.Terms) (Result, error) {
	return p.retry(ctx, id, terms, func(context.Context, []client.Brief, []*draft) error { return nil })
}

// guard stops the drafts that must not follow their old plans.
type guard func(context.Context, []client.Brief, []*draft) error

func (p Planner) retry(ctx context.Context, id ledger.ID, terms ledger.Terms, guard guard) (Result, error) {
	if err := terms.Validate(); err != nil {
		return Result{}, err
	}
	brief, err := p.Ledger.Brief(ctx, id)
	if err == nil {
		brief, err = p.follow(ctx, brief, ledger.AllRetries)
	}
	if err != nil {
		return Result{}, err
	}
	r := brief.Record
	if r.Set != nil {
		return p.retrySet(ctx, r, terms, guard)
	}
	if r.ID != id && r.State.Open() {
		return p.existing(ctx, r, terms)
	}
	if err := r.Retriable(); err != nil {
		return Result{}, err
	}

	briefs := []client.Brief{brief}
	if r.Step != nil && len(brief.Bound) < len(r.Step.Needs) {
		if briefs, err = p.unappliedCreators(ctx, r); err != nil {
			return Result{}, err
		}
		briefs = append(briefs, brief)
	}
	drafts, since, err := p.redraft(ctx, briefs, terms)
	if err == nil {
		err = guard(ctx, briefs, drafts)
	}
	if err != nil {
		return Result{}, err
	}
	d := drafts[len(drafts)-1]
	if d.err != nil {
		return Result{}, d.err
	}
	return p.create(ctx, &ledger.Create{Plan: d.plan, Terms: terms, Since: since, RetryOf: r.ID})
}

// unappliedCreators gives the earlier steps that r's "@name"s may lean on. The
// connector learns from them what does not exist yet.
func (p Planner) unappliedCreators(ctx context.Context, r *ledger.Record) ([]client.Brief, error) {
	steps, err := p.Ledger.Steps(ctx, r.Step.SetID)
	if err != nil {
		return nil, err
	}
	steps = steps[:max(0, slices.IndexFunc(steps, func(s *ledger.Record) bool { return s.ID == r.ID }))]
	return p.briefs(ctx, slices.DeleteFunc(steps, func(s *ledger.Record) bool { return !unappliedCreator(s) }))
}

func unappliedCreator(r *ledger.Record) bool { return r.Step.Name != "" && r.State != ledger.Applied }

func (p Planner) retrySet(ctx context.Context, set *ledger.Record, terms ledger.Terms, guard guard) (Result, error) {
	steps, err := p.Ledger.Steps(ctx, set.ID)
	if err != nil {
		return Result{}, err
	}
	retriable := func(r *ledger.Record) bool { return r.Retriable() == nil }
	moving := canMove(steps)
	if !slices.ContainsFunc(steps, retriable) {
		if slices.ContainsFunc(steps, func(r *ledger.Record) bool { return r.State.Open() }) {
			return p.existing(ctx, set, terms)
		}
		return Result{}, ledger.Errorf(ledger.PlanClosed, "no step of set %s has failed or expired", set.ID).
			WithNextFor(hint.Show, set.ID).WithDetails(ledger.Details{PlanID: set.ID, Status: ledger.SetState(steps)})
	}
	briefs, err := p.briefs(ctx, slices.DeleteFunc(steps, func(r *ledger.Record) bool { return !retriable(r) && !unappliedCreator(r) }))
	if err != nil {
		return Result{}, err
	}
	drafts, since, err := p.redraft(ctx, briefs, terms)
	if err == nil {
		err = guard(ctx, briefs, drafts)
	}
	if err != nil {
		return Result{}, err
	}

	result := Result{Record: set}
	var commands []ledger.Command
	var refusal *ledger.Error
	for i, d := range drafts {
		switch old := briefs[i]; {
		case !retriable(old.Record):
		case d.err != nil:
			refusal = ledger.Graver(refusal, ledger.AsError(d.err))
			result.Notes = append(result.Notes, fmt.Sprintf("%s is not retried: %s", old.Plan.Preview.Summary, ledger.AsError(d.err).Message))
		default:
			commands = append(commands, ledger.Command{Create: &ledger.Create{
				PlanID: ledger.NewID(time.Now()), Plan: d.plan, Terms: terms, Since: since, RetryOf: old.Record.ID,
			}})
		}
	}
	switch {
	case len(commands) > 0:
	case moving:
		notes := result.Notes
		result, err = p.existing(ctx, set, terms)
		result.Notes = notes
		return result, err
	default:
		all := *refusal
		all.Message = listed("no step can be retried", result.Notes)
		return Result{}, &all
	}
	return result, unacknowledged(p.Ledger.DoAll(ctx, commands), set.ID, terms)
}

// canMove reports whether a step of the set is in flight, or can run with no retry.
func canMove(steps []*ledger.Record) bool {
	for i, outlook := range ledger.Outlooks(steps) {
		if state := steps[i].State; state.InFlight() || state.Waiting() && outlook == ledger.Clear {
			return true
		}
	}
	return false
}

// redraft resolves old plans' intents against the remote as it is now.
func (p Planner) redraft(ctx context.Context, briefs []client.Brief, terms ledger.Terms) ([]*draft, uint64, error) {
	drafts, bound := make([]*draft, len(briefs)), map[string]ledger.Target{}
	for i, b := range briefs {
		if _, err := p.Drivers.For(b.Plan); err != nil {
			return nil, 0, err
		}
		step := ledger.Step{Intent: b.Plan.Intent, For: b.Plan.For}
		if b.Record.Step != nil {
			step.Name = b.Record.Step.Name
		}
		drafts[i] = p.parseAfter(b.Plan, step)
		drafts[i].refuseIfRestated(b.Plan)
		maps.Copy(bound, b.Bound)
	}
	prepared, err := p.prepare(ctx, client.Prepare{}, terms)
	if err != nil {
		return nil, 0, err
	}
	return drafts, prepared.Position, p.resolve(ctx, drafts, bound, prepared)
}

// refuseIfRestated stops a retry whose input has come to mean another write.
func (d *draft) refuseIfRestated(old *ledger.Plan) {
	restater, can := d.connector.(ledger.Restater)
	if !can {
		return
	}
	if now := restater.Restate(old).Input; !slices.Equal(now, old.Input) {
		d.err = ledger.Errorf(ledger.InputInvalid, "the plan's input means something else in this version; its write is now %.2000s", now).
			WithHint("Nothing was planned. Make a new plan with that input.")
	}
}

func (p Planner) briefs(ctx context.Context, records []*ledger.Record) ([]client.Brief, error) {
	briefs := make([]client.Brief, len(records))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(briefsAtOnce)
	for i, r := range records {
		g.Go(func() (err error) {
			briefs[i], err = p.Ledger.Brief(ctx, r.ID)
			return err
		})
	}
	return briefs, g.Wait()
}

// follow is [ledger.Record.Follow] for briefs.
func (p Planner) follow(ctx context.Context, b client.Brief, which ledger.Following) (_ client.Brief, err error) {
	briefs := map[ledger.ID]client.Brief{b.Record.ID: b}
	latest := b.Record.Follow(which, func(id ledger.ID) *ledger.Record {
		briefs[id], err = p.Ledger.Brief(ctx, id)
		return briefs[id].Record
	})
	return briefs[latest.ID], err
}
