package app

import (
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/commands/when"
	"github.com/planledger/planledger/connectors/jira/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/wire"
	"github.com/planledger/planledger/projections"
)

// Show gives a plan or a change set, with its events.
func (a *App) Show(ctx context.Context, typed string) Result {
	id, err := ledger.ParseID(typed)
	if err != nil {
		return Failure(err)
	}
	detail, err := a.detail(ctx, id)
	if err != nil {
		return Failure(err)
	}
	p := DetailOf(detail)
	p.Events = detail.Events
	return Result{Plan: p}
}

func (a *App) detail(ctx context.Context, id ledger.ID) (projections.Detail, error) {
	views, err := a.Views()
	if err != nil {
		return projections.Detail{}, err
	}
	return views.Show(ctx, id)
}

// lastLook bounds the look that tells an interrupted caller where things stand.
const lastLook = 30 * time.Second

// lookLast reads a plan as it stands after a call, even one that was interrupted.
func (a *App) lookLast(ctx context.Context, id ledger.ID) (projections.Detail, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLook)
	defer cancel()
	return a.detail(ctx, id)
}

func (a *App) view(ctx context.Context, id ledger.ID) (*Plan, error) {
	detail, err := a.lookLast(ctx, id)
	if err != nil {
		return nil, err
	}
	return DetailOf(detail), nil
}

// after is the view of a plan beside what a call on it met.
func (a *App) after(ctx context.Context, id ledger.ID, met error) *Plan {
	p := &Plan{PlanID: id, Next: command("show", id)}
	switch ledger.CodeOf(met) {
	case ledger.PlanNotFound:
		p.Next = ""
	case ledger.LedgerUnavailable, ledger.LedgerDamaged, ledger.SandboxBlocked:
	default:
		if whole, err := a.view(ctx, id); err == nil {
			p = whole
		}
	}
	p.Error = Failure(met).Error
	return p
}

// MaxList is the most plans in a page.
const MaxList = 10_000

// ListRequest picks plans. Its fields are as a person or an agent typed them.
type ListRequest struct {
	// States may also hold several names with commas.
	States    []string `json:"states,omitempty" doc:"Such as awaiting-approval, applied, uncertain, or open for all that have not ended"`
	Key       string   `json:"key,omitempty" doc:"An issue's key"`
	Operation string   `json:"operation,omitempty"`
	Actor     string   `json:"actor,omitempty"`
	Set       string   `json:"set,omitempty" doc:"A change set's id: list its steps"`
	Sets      bool     `json:"sets,omitempty" doc:"List change sets instead"`
	Since     string   `json:"since,omitempty" doc:"Such as 2h, yesterday or 2026-03-01"`
	Until     string   `json:"until,omitempty"`
	Text      string   `json:"contains,omitempty"`
	Limit     int      `json:"limit,omitempty"`
	Cursor    string   `json:"cursor,omitempty"`
}

// List gives a page of plans, newest first.
func (a *App) List(ctx context.Context, r ListRequest) Result {
	query, err := a.listQuery(r)
	if err != nil {
		return Failure(err)
	}
	views, err := a.Views()
	if err != nil {
		return Failure(err)
	}
	query.Brief = true
	page, err := views.List(ctx, query)
	if err != nil {
		return Failure(err)
	}
	plans := make([]*Plan, len(page.Plans))
	for i, item := range page.Plans {
		plans[i] = PlanOf(item)
	}
	return Result{Plans: plans, Cursor: page.Cursor}
}

func (a *App) listQuery(r ListRequest) (q projections.ListQuery, err error) {
	q = projections.ListQuery{Sets: r.Sets, Limit: r.Limit, Cursor: r.Cursor}
	q.Target, q.Operation, q.Actor, q.Text = rest.KeyIn(r.Key), r.Operation, r.Actor, r.Text
	var problems ledger.Problems
	if r.Limit < 0 || r.Limit > MaxList {
		problems.Add(ledger.InputInvalid, "limit", "must be between 1 and %d", MaxList)
	}
	if r.Operation != "" {
		if _, _, err := a.Drivers.Operation(r.Operation); err != nil {
			return q, err
		}
	}
	if r.Set != "" {
		q.Plan, err = ledger.ParseID(r.Set)
		problems.Merge(err)
	}
	q.States, err = ParseStates(r.States)
	problems.Merge(err)
	q.Since, err = when.Since(r.Since, time.Now())
	problems.Merge(err)
	q.Until, err = when.Until(r.Until, time.Now())
	problems.Merge(err)
	return q, problems.Err("Mend the filter. A time is written as 2h, yesterday or 2026-03-01.")
}

// ParseStates reads states' names, in any letter case. "open" stands for four.
func ParseStates(typed []string) ([]ledger.State, error) {
	all := append(ledger.States(), ledger.Partial)
	var states []ledger.State
	for _, name := range namesIn(typed) {
		matched := slices.DeleteFunc(slices.Clone(all), func(s ledger.State) bool {
			return string(s) != name && (name != "open" || !s.Open())
		})
		if len(matched) == 0 {
			return nil, noSuch("state", "state", name, append([]ledger.State{"open"}, all...))
		}
		states = append(states, matched...)
	}
	return states, nil
}

// Status is the ledger at a glance.
type Status struct {
	Ledger string               `json:"ledger"`
	Counts map[ledger.State]int `json:"counts"`
	Sets   int                  `json:"sets"`
	Queue  Queue                `json:"queue"`
	// Appliers are those that have asked the running host for work.
	Appliers []wire.Applier `json:"appliers"`
	Paused   bool           `json:"paused"`
	Sealed   bool           `json:"sealed,omitempty"`
	Head     ledger.Head    `json:"head"`
	// Next is the command for what most needs attention, or is empty.
	Next string `json:"next"`
}

// Queue is the plans that wait for an applier.
type Queue struct {
	Depth      int       `json:"depth"`
	Oldest     time.Time `json:"oldest,omitzero"`
	AgeSeconds int64     `json:"ageSeconds"`
}

// Status counts the plans by state, and describes the queue and its appliers.
func (a *App) Status(ctx context.Context) (Status, error) {
	l, err := a.Ledger()
	if err != nil {
		return Status{}, err
	}
	seen, err := projections.Client{Ledger: l}.Status(ctx)
	if err != nil {
		return Status{}, err
	}
	info, err := l.Info(ctx)
	if err != nil {
		return Status{}, err
	}
	s := Status{
		Ledger: l.Name(), Counts: seen.Counts, Sets: seen.Sets, Queue: Queue{Depth: seen.Queued, Oldest: seen.OldestQueued},
		Appliers: append([]wire.Applier{}, info.Appliers...), Paused: seen.Paused, Sealed: seen.Sealed, Head: seen.Head,
	}
	if !s.Queue.Oldest.IsZero() {
		s.Queue.AgeSeconds = max(int64(time.Since(s.Queue.Oldest).Seconds()), 0)
	}
	s.Next = s.next()
	return s, nil
}

// AtWorkFor is how long after its last word an applier counts as running.
const AtWorkFor = 30 * time.Second

func (s Status) applierAtWork() bool {
	return slices.ContainsFunc(s.Appliers, func(a wire.Applier) bool { return time.Since(a.LastSeen) < AtWorkFor })
}

func (s Status) next() string {
	switch {
	case s.Sealed:
		return ""
	case s.Counts[ledger.Uncertain] > 0:
		return "planledger reconcile"
	case s.Paused:
		return "planledger resume"
	case s.Counts[ledger.AwaitingApproval] > 0:
		return "planledger approve"
	case s.Queue.Depth > 0 && !s.applierAtWork():
		return "planledger applier --drain"
	}
	return ""
}
