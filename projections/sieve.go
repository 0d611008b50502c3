package projections

import (
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// sieve checks the conditions of a list query that the index cannot answer.
type sieve struct {
	store  *loadedStore
	events *eventReader
	query  ListQuery
	text   textFilter
	// period has the events between Since and Until.
	period span
	// targets are those that Target has stood for, in a query for sets.
	targets []term
}

func (l *loadedStore) newSieve(q ListQuery, events *eventReader) (s sieve, err error) {
	s = sieve{store: l, events: events, query: q, text: newTextFilter(q.Text)}
	if s.period, err = events.during(l.all(), q.Since, q.Until); err != nil || !q.Sets || q.Target == "" {
		return s, err
	}
	c, err := l.targetClause(q.Target)
	s.targets = c.terms
	return s, err
}

// creations narrows a span to where a matching record can have been created.
func (s sieve) creations(within span) (span, error) {
	reach := s.period
	switch {
	case !s.query.AnyEvent || reach.empty():
		return within.within(reach), nil
	case reach.last-reach.first >= reach.first:
		// Reading the records before the period costs less than reading its events.
		return within.within(span{1, reach.last}), nil
	}
	seen := map[ledger.ID]bool{"": true}
	for seq := s.period.first; seq <= s.period.last; seq++ {
		e, err := s.events.event(seq)
		if err != nil {
			return within, err
		}
		for id := e.PlanID; !seen[id]; {
			seen[id] = true
			r, err := s.store.record(id)
			if err != nil {
				return within, err
			} else if r == nil {
				break
			}
			if reach.first = min(reach.first, r.Seq()); r.Step != nil {
				id = r.Step.SetID
			}
		}
	}
	return within.within(reach), nil
}

// passes judges a plan, or a set with its steps.
func (s sieve) passes(r *ledger.Record, steps []*ledger.Record) (bool, error) {
	if s.query.Sets && !slices.ContainsFunc(steps, s.wantsStep) {
		return false, nil
	}
	if !s.query.AnyEvent {
		return true, nil
	}
	for _, r := range append(steps, r) {
		for _, seq := range r.Events {
			if found, err := s.hasEvent(seq); found || err != nil {
				return found, err
			}
		}
	}
	return false, nil
}

func (s sieve) wantsStep(r *ledger.Record) bool {
	wanted := func(t ledger.Target) bool { return slices.Contains(s.targets, byTarget.at(r.Site, t.ID)) }
	return (s.query.Operation == "" || strings.EqualFold(s.query.Operation, r.Operation)) &&
		(s.query.Target == "" || slices.ContainsFunc(targetsOf(r), wanted))
}

// hasEvent reports whether an event is in the period, and holds the text.
func (s sieve) hasEvent(seq uint64) (bool, error) {
	if !s.period.has(seq) || s.query.Text == "" {
		return s.period.has(seq), nil
	}
	data, err := s.events.data(seq)
	return err == nil && s.text.in(data), err
}
