package projections

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Querier carries a query to a host's [Store.Answer].
type Querier interface {
	Query(ctx context.Context, kind string, request []byte) ([]byte, error)
	// Name tells people which ledger this is.
	Name() string
}

// Client asks a host's projections. It joins replies that came in parts.
type Client struct{ Ledger Querier }

func ask[Reply, Request any](ctx context.Context, c Client, kind string, request Request) (reply Reply, err error) {
	data, err := c.Ledger.Query(ctx, kind, ledger.MustJSON(request))
	if err == nil {
		err = ledger.UnmarshalOwn(data, &reply)
	}
	return reply, err
}

// Show gives a plan or a change set, or fails with [ledger.PlanNotFound].
func (c Client) Show(ctx context.Context, id ledger.ID) (Detail, error) {
	d, err := ask[Detail](ctx, c, showKind, id)
	switch {
	case err != nil:
		return Detail{}, err
	case d.Record == nil:
		return Detail{}, ledger.NoSuchPlan(id).In(c.Ledger.Name())
	case d.Record.Set == nil:
		d.Plan = d.Events[0].Plan
		return d, nil
	}
	var steps []*ledger.Record
	for len(d.Steps) < len(d.Record.Set.Steps) {
		part, err := ask[[]Item](ctx, c, stepsKind, stepsQuery{Set: id, From: len(d.Steps)})
		if err != nil {
			return Detail{}, err
		}
		d.Steps = append(d.Steps, part...)
		for _, step := range part {
			steps = append(steps, step.Record)
		}
	}
	d.Record.State = ledger.SetState(steps)
	return d, nil
}

// List gives a page of plans, newest first.
func (c Client) List(ctx context.Context, q ListQuery) (Page, error) {
	if q.Limit <= 0 {
		q.Limit = DefaultLimit
	}
	page := Page{Plans: []Item{}}
	for {
		part, err := ask[Page](ctx, c, q.kind(listKind), q)
		if err != nil {
			return Page{}, err
		}
		page.Plans, page.Cursor = append(page.Plans, part.Plans...), part.Cursor
		q.Limit, q.Cursor = q.Limit-len(part.Plans), part.Cursor
		if q.Limit == 0 || q.Cursor == "" {
			return page, nil
		}
	}
}

// Log calls each with the exact bytes of every matching event, which it may
// keep; [ledger.Decode] reads them. It covers the ledger as it stood at the
// call, and returns that position: to follow, ask again with it as After and
// no limit.
func (c Client) Log(ctx context.Context, q LogQuery, each func(data []byte) error) (head uint64, err error) {
	for {
		reply, err := c.Ledger.Query(ctx, q.kind(logKind), ledger.MustJSON(q))
		if err != nil {
			return 0, err
		}
		progress, events, err := readLog(reply)
		if err != nil {
			return 0, err
		}
		// Later pages would have stubs, and not the event that covers them.
		if head > 0 && progress.Erasure > head {
			return 0, ledger.ErasedMeanwhile()
		}
		for _, data := range events {
			if err := each(data); err != nil {
				return 0, err
			}
		}
		if head == 0 {
			head = progress.Head
		}
		if !progress.More || (q.Limit > 0 && len(events) == q.Limit) {
			return head, nil
		}
		q.Limit = max(q.Limit-len(events), 0)
		switch {
		case q.Backward:
			q.Before = progress.Reached
		case q.Before == 0 || q.Before > head:
			q.After, q.Before = progress.Reached, head+1
		default:
			q.After = progress.Reached
		}
	}
}

func readLog(reply []byte) (progress logProgress, events [][]byte, err error) {
	parts, ok := unframe(reply)
	if !ok || len(parts) == 0 {
		return progress, nil, ledger.Errorf(ledger.Internal, "the host's reply to a log query is cut short")
	}
	last := len(parts) - 1
	err = ledger.UnmarshalOwn(parts[last], &progress)
	return progress, parts[:last], err
}

// Status gives the counts by state, the queue, and the rules in force.
func (c Client) Status(ctx context.Context) (Status, error) {
	return ask[Status](ctx, c, statusKind, struct{}{})
}

// Outcomes counts outcomes over time, with a bucket for every period.
func (c Client) Outcomes(ctx context.Context, q OutcomesQuery) ([]Bucket, error) {
	return ask[[]Bucket](ctx, c, outcomesKind, q)
}
