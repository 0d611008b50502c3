package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
)

// Replay is what another policy would have made of a history.
type Replay struct {
	// Checked counts the plans, and the writes that policy refused to plan.
	Checked int `json:"checked"`
	Differ  int `json:"differ"`
	// Changes counts the differences by kind, the commonest first.
	Changes []Change `json:"changes"`
	// Plans lists the newest differences, newest first.
	Plans []Difference `json:"plans"`
}

// Shift is one ruling in place of another.
type Shift struct {
	Was   ledger.Ruling `json:"was"`
	Would ledger.Ruling `json:"would"`
}

// Change is how often a shift occurs.
type Change struct {
	Shift
	Count int `json:"count"`
}

// Difference is a write that would have been judged otherwise.
type Difference struct {
	Seq uint64 `json:"seq"`
	// PlanID is empty for a write that was refused at planning.
	PlanID  ledger.ID `json:"planId,omitempty"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Summary string    `json:"summary"`
	Shift
}

// replayer judges each write twice: by the policy that was in force, and by the new one.
type replayer struct {
	inForce, proposed ledger.Policy
	limit             int
	// spent counts the claims that the new policy would have let through.
	spent map[string][]ledger.Tally
	// waiting has the plans that have been neither claimed nor ended.
	waiting map[ledger.ID]*Difference
	// owners has the planner of each plan that the ledger may yet retry by itself.
	owners  map[ledger.ID]string
	changes map[Shift]int
	result  Replay
}

// ReplayPolicy says what would have differed under a policy, and lists up to
// limit of the writes. It takes every approval as given, and counts against a
// cap only the claims that were really made.
func ReplayPolicy(ctx context.Context, history Source, proposed ledger.Policy, limit int) (Replay, error) {
	r := replayer{
		proposed: proposed, limit: limit, result: Replay{Changes: []Change{}, Plans: []Difference{}},
		waiting: map[ledger.ID]*Difference{}, owners: map[ledger.ID]string{}, changes: map[Shift]int{},
	}
	err := history(ctx, func(data []byte) error {
		var e ledger.Event
		if err := ledger.UnmarshalOwn(data, &e); err != nil {
			return err
		}
		r.step(&e)
		return nil
	})
	for d := range maps.Values(r.waiting) {
		r.count(d)
	}
	r.trim()
	for shift, count := range r.changes {
		r.result.Changes = append(r.result.Changes, Change{shift, count})
	}
	slices.SortFunc(r.result.Changes, func(a, b Change) int {
		return cmp.Or(b.Count-a.Count, slices.Compare(ledger.MustJSON(a), ledger.MustJSON(b)))
	})
	return r.result, err
}

func (r *replayer) step(e *ledger.Event) {
	switch {
	case e.Policy != nil:
		r.inForce = *e.Policy
	case e.Denial != nil:
		w := e.Denial
		d := r.judge(e, w.Summary, ledger.Case{
			Actor: e.Actor, Site: w.Site, Operation: w.Operation, Facts: w.Facts, Reason: w.Reason, Steps: w.Steps,
		}, 1)
		d.Was = refusal(e.Failure)
		r.count(d)
	case e.Plan != nil && e.Origin != nil:
		plan := ledger.Record{Origin: *e.Origin, Actor: e.Actor, Site: e.Plan.Site, Operation: e.Plan.Operation, Facts: e.Plan.Facts}
		if plan.Automatic {
			plan.Actor = r.owners[plan.RetryOf]
		}
		delete(r.owners, plan.RetryOf)
		r.waiting[e.PlanID], r.owners[e.PlanID] = r.judge(e, e.Plan.Preview.Summary, plan.Case(), plan.Writes()), plan.Actor
		// The event says what happened, should the old policy be read otherwise today.
		if d := r.waiting[e.PlanID]; d.Was.Effect == ledger.Deny || e.Origin.Rule == "" {
			d.Was = ledger.Ruling{Effect: ledger.Allow}
		}
	default:
		r.carryOn(e)
	}
}

func (r *replayer) judge(e *ledger.Event, summary string, c ledger.Case, writes int) *Difference {
	if e.Erased != nil {
		// Nobody can tell whether it had a reason.
		c.Reason = "erased"
	}
	d := &Difference{Seq: e.Seq, PlanID: e.PlanID, Time: e.Time, Actor: c.Actor, Summary: summary}
	d.Was, d.Would = r.inForce.Judge(c), r.proposed.Judge(c)
	if field, ok := r.proposed.Unlisted(c.Facts); ok {
		d.Would = ledger.Ruling{Effect: ledger.Deny, Rule: "fields does not list " + field}
	}
	r.applyCaps(d, writes, e.Time)
	return d
}

// applyCaps reports whether the write would still have gone ahead.
func (r *replayer) applyCaps(d *Difference, writes int, now time.Time) bool {
	if d.Would.Effect != ledger.Deny {
		if over := r.proposed.OverCap(r.spent, d.Actor, writes, now); over != nil {
			d.Would = refusal(over)
		}
	}
	return d.Would.Effect != ledger.Deny
}

// carryOn follows a plan to its claim, where policy judges it again.
func (r *replayer) carryOn(e *ledger.Event) {
	if ends(e.Type) && e.Type != ledger.PlanFailedEvent {
		delete(r.owners, e.PlanID)
	}
	d := r.waiting[e.PlanID]
	switch {
	case d == nil:
		return
	case e.Type == ledger.ApprovalNeededEvent:
		d.Was = ledger.Ruling{Effect: ledger.Approve, Rule: e.Rule}
		return
	case e.Type == ledger.PlanClaimedEvent:
		if r.applyCaps(d, 1, e.Time) {
			r.spent = r.proposed.Spend(r.spent, d.Actor, e.Time)
		}
	case e.Failure != nil && e.Failure.Code == ledger.PolicyDenied:
		d.Was = refusal(e.Failure)
	case !ends(e.Type):
		return
	}
	delete(r.waiting, e.PlanID)
	r.count(d)
}

func refusal(failure *ledger.Error) ledger.Ruling {
	ruling := ledger.Ruling{Effect: ledger.Deny}
	if failure != nil && failure.Details != nil {
		ruling.Rule = failure.Details.Rule
	}
	return ruling
}

func (r *replayer) count(d *Difference) {
	if r.result.Checked++; d.Was.Effect == d.Would.Effect {
		return
	}
	r.result.Differ++
	r.changes[d.Shift]++
	if r.result.Plans = append(r.result.Plans, *d); len(r.result.Plans)/2 > r.limit {
		r.trim()
	}
}

func (r *replayer) trim() {
	slices.SortFunc(r.result.Plans, func(a, b Difference) int { return cmp.Compare(b.Seq, a.Seq) })
	r.result.Plans = r.result.Plans[:min(len(r.result.Plans), r.limit)]
}
