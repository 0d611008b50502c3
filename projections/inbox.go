package projections

import (
	"context"
	"maps"
	"slices"

	"github.com/planledger/planledger/ledger"
)

const (
	inboxKind = "inbox"
	headKind  = "head"
	// inboxPage keeps an answer with plans' bodies well below the ledger's limit.
	inboxPage = 100
)

// Inbox is what awaits approval, oldest first. A change set stands for its steps.
type Inbox struct {
	IDs []ledger.ID `json:"ids"`
	// Total also counts those past the limit.
	Total int `json:"total"`
}

// Inbox gives at most limit ids. Only their records are read, so an open page can ask after every event.
func (c Client) Inbox(ctx context.Context, limit int) (Inbox, error) {
	in, err := ask[Inbox](ctx, c, inboxKind, limit)
	if unknownQuery(err) {
		return c.inboxByListing(ctx, limit)
	}
	return in, err
}

// Head is the newest event's place. Unlike a [Status], it does not grow with the team.
func (c Client) Head(ctx context.Context) (ledger.Head, error) {
	head, err := ask[ledger.Head](ctx, c, headKind, struct{}{})
	if unknownQuery(err) {
		status, err := c.Status(ctx)
		return status.Head, err
	}
	return head, err
}

// unknownQuery reports whether an older host refused a query that cannot be malformed.
func unknownQuery(err error) bool { return ledger.CodeOf(err) == ledger.InputInvalid }

func (l *loadedStore) inbox(limit int) (in Inbox, _ error) {
	sets := map[term]bool{}
	for _, seq := range slices.Sorted(maps.Keys(l.open)) {
		plan := l.open[seq]
		if plan.awaiting == 0 || plan.inert || sets[plan.set] {
			continue
		}
		sets[plan.set] = plan.set != 0
		if in.Total++; in.Total <= limit {
			r, err := l.recordAt(seq)
			if err != nil {
				return in, err
			}
			in.IDs = append(in.IDs, approvedAs(r))
		}
	}
	return in, nil
}

func approvedAs(r *ledger.Record) ledger.ID {
	if r.Step != nil {
		return r.Step.SetID
	}
	return r.ID
}

func (c Client) inboxByListing(ctx context.Context, limit int) (Inbox, error) {
	var newest []ledger.ID
	query := ListQuery{Filter: Filter{States: []ledger.State{ledger.AwaitingApproval}}, Limit: inboxPage}
	for more := true; more; more = query.Cursor != "" {
		page, err := c.List(ctx, query)
		if err != nil {
			return Inbox{}, err
		}
		for _, item := range page.Plans {
			if !item.Record.Inert {
				newest = append(newest, approvedAs(item.Record))
			}
		}
		query.Cursor = page.Cursor
	}
	var ids []ledger.ID
	listed := map[ledger.ID]bool{}
	for _, id := range slices.Backward(newest) {
		if !listed[id] {
			ids, listed[id] = append(ids, id), true
		}
	}
	return Inbox{IDs: ids[:min(len(ids), limit)], Total: len(ids)}, nil
}
