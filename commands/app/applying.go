package app

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/projections"
)

// ApplyOptions may all be left out.
type ApplyOptions struct {
	// Progress is told how far a change set is.
	Progress func(done, total int)
	// Timeout bounds the wait for a team's applier.
	Timeout time.Duration
}

// NewApplier makes an applier for the caller to close.
func (a *App) NewApplier(log *slog.Logger) (*applier.Applier, error) {
	l, err := a.Ledger()
	if err != nil {
		return nil, err
	}
	config := applier.Config{Ledger: l, Drivers: a.Drivers, Tokens: a.Settings.HeldTokens, Log: log}
	// A member of a team needs no home.
	if home, err := a.Settings.Home(); err == nil {
		config.LockDir = filepath.Join(home, "claimants")
	}
	return applier.New(config), nil
}

func (a *App) ownApplier() (*applier.Applier, error) {
	return a.applier.get(func() (*applier.Applier, error) { return a.NewApplier(nil) })
}

// Apply applies plans or sets, in the order given. For a member of a team who may
// not claim, it queues them and waits.
func (a *App) Apply(ctx context.Context, ids []string, o ApplyOptions) Result {
	if _, err := parseIDs(ids); err != nil {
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
	return each(ids, true, func(id ledger.ID) *Plan {
		brief, err := ap.Ledger.Brief(ctx, id)
		switch {
		case err != nil:
			return a.after(ctx, id, err)
		case !claims:
			return a.applyByQueue(ctx, id, o)
		case brief.Record.Set != nil:
			return a.after(ctx, id, ap.ApplySet(ctx, id, o.Progress))
		}
		done, err := ap.Apply(ctx, id)
		r := cmp.Or(done.Record, brief.Record)
		switch {
		case r.Queued && r.Superseded():
			return a.retried(ctx, r, err)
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
func (a *App) retried(ctx context.Context, failed *ledger.Record, met error) *Plan {
	return a.judged(ctx, failed.ID, func(r *ledger.Record) error {
		switch {
		case r.ID == failed.ID:
			return met
		case r.State == ledger.Planned || r.State == ledger.Claimed:
			return applier.MayYetHappen(r.ID, "it retries plan "+string(failed.ID)+", which met "+failed.Failure.Error())
		}
		return r.Standing()
	})
}

func (a *App) mayClaim(ctx context.Context) (bool, error) {
	if team, err := a.Settings.Team(); team == "" {
		return true, err
	}
	caller, err := a.Caller(ctx)
	return caller.Has(ledger.ApplierRole), err
}

func (a *App) applyByQueue(ctx context.Context, id ledger.ID, o ApplyOptions) *Plan {
	p, err := a.view(ctx, id)
	if err != nil {
		return a.after(ctx, id, err)
	}
	// A refusal must not leave the plan to be sent by itself once it is approved.
	if p.AwaitsApproval() {
		waiting := ledger.Record{ID: id, State: ledger.AwaitingApproval, Origin: ledger.Origin{Rule: p.Rule}}
		p.Error = waiting.Standing()
		return p
	}
	// Of a begun set, one step's standing says nothing about the whole.
	if err := a.queue(ctx, id); err != nil && (p.Status != ledger.Partial || p.Counts[ledger.Planned] > 0) {
		return a.after(ctx, id, err)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Timeout, DefaultWait))
	defer cancel()
	return a.await(ctx, id, o.Progress)
}

// looksAtOnce bounds the uncertain plans that are looked for side by side.
const looksAtOnce = 8

// Reconcile looks for the writes of uncertain plans: these, those of these sets
// or, with no id, all. It sends no write.
func (a *App) Reconcile(ctx context.Context, typed []string) Result {
	ap, err := a.ownApplier()
	if err != nil {
		return Failure(err)
	}
	if len(typed) > 0 {
		return each(typed, true, func(id ledger.ID) *Plan {
			plans, err := a.reconcile(ctx, ap, id)
			if err != nil {
				return a.after(ctx, id, err)
			}
			return a.judged(ctx, id, plans.outcome)
		})
	}
	plans, err := a.reconcile(ctx, ap, "")
	if err != nil {
		return Failure(err)
	}
	views := make([]*Plan, len(plans.ids))
	for i, id := range plans.ids {
		views[i] = a.judged(ctx, id, plans.outcome)
	}
	return together(views, true)
}

// looks are the plans that were looked for, and why any look failed.
type looks struct {
	ids    []ledger.ID
	faults []error
}

func (a *App) reconcile(ctx context.Context, ap *applier.Applier, within ledger.ID) (looks, error) {
	filter := projections.Filter{Plan: within, States: []ledger.State{ledger.Uncertain}}
	page, err := projections.Client{Ledger: ap.Ledger}.List(ctx, projections.ListQuery{Filter: filter, Limit: math.MaxInt32})
	if err != nil {
		return looks{}, err
	}
	l := looks{faults: make([]error, len(page.Plans))}
	var g errgroup.Group
	g.SetLimit(looksAtOnce)
	for i, item := range page.Plans {
		l.ids = append(l.ids, item.Record.ID)
		g.Go(func() error {
			_, l.faults[i] = ap.Reconcile(ctx, item.Record.ID)
			return nil
		})
	}
	return l, g.Wait()
}

// outcome keeps a failed look's own code away from the caller: it would say
// that nothing was written.
func (l looks) outcome(r *ledger.Record) error {
	i := slices.Index(l.ids, r.ID)
	switch {
	case r.State == ledger.Claimed:
		return applier.MayYetHappen(r.ID, "it is still claimed")
	case r.State == ledger.Planned && r.Automatic:
		return applier.MayYetHappen(r.ID, "it retries plan "+string(r.RetryOf)+", which wrote nothing")
	case r.State == ledger.Uncertain && i >= 0 && l.faults[i] != nil:
		cause := Failure(l.faults[i]).Error
		return ledger.Errorf(ledger.WriteUncertain, "plan %s is still uncertain, since the look failed: %s", r.ID, cause.Message).
			WithHint("Do not repeat the write. %s", cause.Hint).WithDetails(ledger.Details{PlanID: r.ID, Status: r.State})
	case r.State == ledger.Uncertain, r.State == ledger.Failed, r.State == ledger.Applied:
		return applier.Outcome(r)
	}
	return nil
}

// Verdict is a person's word on an uncertain plan.
type Verdict struct {
	Applied bool
	// Key names what an applied create made.
	Key  string
	Note string
}

// Resolve records a verdict. It takes a person.
func (a *App) Resolve(ctx context.Context, typed string, v Verdict) Result {
	if err := a.refuseSecrets(ledger.MustJSON(v)); err != nil {
		return Failure(err)
	}
	return each([]string{typed}, false, func(id ledger.ID) *Plan {
		ap, err := a.ownApplier()
		if err == nil {
			_, err = ap.Resolve(ctx, id, v.Applied, v.Key, v.Note)
		}
		return a.after(ctx, id, a.explainNoPerson(err))
	})
}
