package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/projections"
)

// LogRequest picks events. Its fields are as a person or an agent typed them.
type LogRequest struct {
	// ListRequest's Set names a plan or a change set, and its Limit keeps the
	// newest events. Sets and Cursor are not used.
	ListRequest
	Project string
	// Types may hold several names with commas.
	Types []string
	// After is a position.
	After uint64
	// Before, if set, is a position too.
	Before uint64
	// Follow goes on with new events until the context ends.
	Follow bool
	// CaughtUp, if set, is called whenever a follower has all there is.
	CaughtUp func() error
}

// followGap is the least time between two reads of a busy ledger, each of which makes its host save a fold.
const followGap = 50 * time.Millisecond

// Log gives the events that a request picks, oldest first, and what makes them readable.
func (qs *Queries) Log(r LogRequest) (events audit.Source, d audit.Describer, err error) {
	// A log has no largest page.
	filters := r.ListRequest
	filters.Limit = min(r.Limit, 0)
	list, err := qs.listQuery(filters)
	if err != nil {
		return nil, d, err
	}
	if slices.Contains(list.States, projections.Queued) {
		return nil, d, ledger.Errorf(ledger.InputInvalid, "events cannot be filtered by the state queued").
			WithHint("Use `planledger list --state queued`, or --type plan-queued for the plans that were queued after they were made.")
	}
	q := projections.LogQuery{Filter: list.Filter, After: r.After, Before: r.Before, Limit: r.Limit}
	q.Project = strings.TrimSpace(r.Project)
	if q.Types, err = parseEventTypes(r.Types); err != nil {
		return nil, d, err
	}
	l, err := qs.conn.Ledger()
	views := projections.Client{Ledger: l}
	return func(ctx context.Context, each func([]byte) error) error {
		var read time.Time
		head, err := logSoFar(ctx, views, q, each)
		for later := q; err == nil && r.Follow; {
			if r.CaughtUp != nil {
				if err := r.CaughtUp(); err != nil {
					return err
				}
			}
			later.After, later.Limit = max(head, later.After), 0
			if err = l.Watch(ctx, later.After); err == nil && sleep.For(ctx, followGap-time.Since(read)) {
				read = time.Now()
				head, err = views.Log(ctx, later, each)
			}
			if ctx.Err() != nil {
				return nil
			}
		}
		return err
	}, audit.NewDescriber(views.Plan), err
}

// Follow calls each with every event after a position, and then with new ones until ctx ends.
// The position may lack its hash.
func (qs *Queries) Follow(ctx context.Context, after ledger.Head, each func(ledger.Entry) error) error {
	if err := qs.CheckPosition(ctx, after); err != nil {
		return err
	}
	events, _, err := qs.Log(LogRequest{After: after.Seq, Follow: true})
	if err != nil {
		return err
	}
	return events(ctx, decoded(each))
}

// CheckPosition refuses a position to resume from that is not in this ledger's history. It may lack its hash.
func (qs *Queries) CheckPosition(ctx context.Context, after ledger.Head) error {
	views, err := qs.conn.Projections()
	if err != nil {
		return err
	}
	// A restore can give a position to another event. To carry on there would skip events in silence.
	known := after.Seq == 0
	if !known {
		_, err = views.Log(ctx, projections.LogQuery{After: after.Seq - 1, Limit: 1}, decoded(func(e ledger.Entry) error {
			known = e.Seq == after.Seq && (after.Hash == "" || after.Hash == e.Hash)
			return nil
		}))
	}
	if err != nil {
		return err
	}
	if !known {
		return ledger.Errorf(ledger.InputInvalid, "this ledger does not have the event %d that you last saw", after.Seq).
			WithHint("It is another ledger, or was restored from a backup. Follow it from the start.")
	}
	return nil
}

func decoded(each func(ledger.Entry) error) func([]byte) error {
	return func(data []byte) error {
		e, err := ledger.Decode(data)
		if err != nil {
			return err
		}
		return each(e)
	}
}

// logSoFar takes a query's limit to mean the newest events.
func logSoFar(ctx context.Context, views projections.Client, q projections.LogQuery, each func([]byte) error) (uint64, error) {
	if q.Limit == 0 {
		return views.Log(ctx, q, each)
	}
	var events [][]byte
	q.Backward = true
	head, err := views.Log(ctx, q, func(data []byte) error {
		events = append(events, data)
		return nil
	})
	for i := len(events) - 1; i >= 0 && err == nil; i-- {
		err = each(events[i])
	}
	return head, err
}

func parseEventTypes(typed []string) (types []ledger.EventType, err error) {
	for _, name := range namesIn(typed) {
		if !slices.Contains(ledger.EventTypes(), ledger.EventType(name)) {
			return nil, noSuch("type", "event type", name, ledger.EventTypes())
		}
		types = append(types, ledger.EventType(name))
	}
	return types, nil
}
