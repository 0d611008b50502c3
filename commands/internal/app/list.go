package app

import (
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/commands/internal/when"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// MaxList is the most plans in a page.
const MaxList = 10_000

// ListRequest picks plans. Its fields are as a person or an agent typed them.
type ListRequest struct {
	// States may also hold several names with commas.
	States    []string `json:"states,omitempty" doc:"Such as awaiting-approval, queued, applied, uncertain, or open for all that have not ended"`
	Key       string   `json:"key,omitempty" doc:"An issue's key"`
	Site      string   `json:"site,omitempty" doc:"A site's name or base URL"`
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
func (qs *Queries) List(ctx context.Context, r ListRequest) Result { return qs.list(ctx, r, false) }

// Search is [Queries.List] with times and text matched against all that happened to a plan, as in the log.
func (qs *Queries) Search(ctx context.Context, r ListRequest) Result { return qs.list(ctx, r, true) }

func (qs *Queries) list(ctx context.Context, r ListRequest, anyEvent bool) Result {
	if r.Set != "" {
		id, err := qs.ID(ctx, r.Set)
		if err != nil {
			return Failure(err)
		}
		r.Set = string(id)
	}
	query, err := qs.listQuery(r)
	if err != nil {
		return Failure(err)
	}
	queries, err := qs.conn.Projections()
	if err != nil {
		return Failure(err)
	}
	query.PreviewOnly, query.AnyEvent = true, anyEvent
	page, err := queries.List(ctx, query)
	if err != nil {
		return Failure(err)
	}
	plans := make([]*Plan, len(page.Plans))
	for i, item := range page.Plans {
		plans[i] = PlanOf(item)
	}
	return Result{Plans: plans, Cursor: page.Cursor}
}

func (qs *Queries) listQuery(r ListRequest) (q projections.ListQuery, err error) {
	q = projections.ListQuery{Sets: r.Sets, Limit: r.Limit, Cursor: r.Cursor}
	q.Target, q.Operation, q.Actor, q.Text = qs.sites.keyIn(r.Key), r.Operation, r.Actor, r.Text
	var problems ledger.Problems
	if r.Limit < 0 || r.Limit > MaxList {
		problems.Add(ledger.InputInvalid, "limit", "must be between 1 and %d", MaxList)
	}
	if r.Operation != "" {
		if _, err := qs.sites.drivers.Having(r.Operation); err != nil {
			return q, err
		}
	}
	if q.Site, err = siteToList(qs.sites.drivers, r.Site, r.Key); err != nil {
		return q, err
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
	return q, problems.Err("Correct the filter that the message names. Times look like 2h, yesterday or 2026-03-01.")
}

// ListStates are the statuses that a list shows, and can be asked for.
func ListStates() []ledger.State {
	all := append(ledger.States(), ledger.Partial)
	return slices.Insert(all, slices.Index(all, ledger.Planned)+1, projections.Queued)
}

// ParseStates reads states' names, in any letter case. "open" stands for four.
func ParseStates(typed []string) ([]ledger.State, error) {
	all := ListStates()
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
