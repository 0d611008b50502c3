package app

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/projections"
)

// looksAtOnce bounds the uncertain plans that are looked for side by side.
const looksAtOnce = 8

// Reconcile looks for the writes of uncertain plans: these, those of these sets
// or, with no id, all. It sends no write.
func (a *Applying) Reconcile(ctx context.Context, typed []string) Result {
	ap, err := a.ownApplier()
	if err != nil {
		return Failure(err)
	}
	if len(typed) > 0 {
		return a.queries.each(ctx, typed, true, func(id ledger.ID) *Plan {
			plans, err := a.reconcile(ctx, ap, id)
			if err != nil {
				return a.outcomes.withError(ctx, id, err)
			}
			return a.outcomes.judged(ctx, id, plans.outcome)
		})
	}
	plans, err := a.reconcile(ctx, ap, "")
	if err != nil {
		return Failure(err)
	}
	views := make([]*Plan, len(plans.ids))
	for i, id := range plans.ids {
		views[i] = a.outcomes.judged(ctx, id, plans.outcome)
	}
	return together(views, true)
}

// looks are the plans that were looked for, and why any look failed.
type looks struct {
	ids    []ledger.ID
	faults []error
}

func (a *Applying) reconcile(ctx context.Context, ap *applier.Applier, within ledger.ID) (looks, error) {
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
		return ledger.Errorf(ledger.WriteUncertain, "plan %s is still uncertain, since checking the site failed: %s", r.ID, cause.Message).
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

// Compare shows a person a plan beside what their key names, and reports whether
// they say that the plan made it.
type Compare func(p *Plan, found *ledger.Receipt) (bool, error)

// Resolve records a verdict. It takes a person. Later steps write to what a key
// names, so the person is asked to compare, unless the plan's marker is on it.
func (a *Applying) Resolve(ctx context.Context, typed string, v Verdict, compare Compare) Result {
	if err := cmp.Or(a.conn.refuseSecretIn(ctx, "the note", v.Note), a.conn.refuseSecretIn(ctx, "the key", v.Key)); err != nil {
		return Failure(err)
	}
	return a.queries.each(ctx, []string{typed}, false, func(id ledger.ID) *Plan {
		return a.outcomes.withError(ctx, id, a.conn.explainNoPerson(a.resolve(ctx, id, v, compare)))
	})
}

func (a *Applying) resolve(ctx context.Context, id ledger.ID, v Verdict, compare Compare) error {
	ap, err := a.ownApplier()
	if err != nil {
		return err
	}
	verdict := &ledger.Resolve{PlanID: id, Note: v.Note}
	if v.Applied {
		if verdict.Receipt, err = ap.ReceiptFor(ctx, id, v.Key); err != nil {
			return err
		}
	}
	if found := verdict.Receipt; found != nil && v.Key != "" && !found.MarkerSeen {
		if err := a.confirm(ctx, id, found, compare); err != nil {
			return err
		}
	}
	_, err = ap.Ledger.Do(ctx, ledger.Command{Resolve: verdict})
	return err
}

func (a *Applying) confirm(ctx context.Context, id ledger.ID, found *ledger.Receipt, compare Compare) error {
	if compare == nil {
		return ledger.PersonRequired("resolve a plan", id)
	}
	p, err := a.queries.view(ctx, id)
	if err != nil {
		return err
	}
	if same, err := compare(p, found); same || err != nil {
		return err
	}
	return ledger.Errorf(ledger.InputInvalid, "%s was not confirmed as what plan %s made, so nothing was recorded", found.Key, id).
		WithHint("Do not repeat the write. `%s` says where to look.", command("show", id))
}
