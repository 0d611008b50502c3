package projections

import (
	"bytes"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/ledger"
)

// clauses turns a filter's indexed conditions, except its states, into clauses.
// Those likely to match the fewest events come first.
func (l *loadedStore) clauses(f Filter) ([]clause, error) {
	for _, state := range f.States {
		if stateCode(state) == 0 && state != ledger.Partial && state != Queued {
			return nil, ledger.Errorf(ledger.InputInvalid, "%q is not a state", state).
				WithHint("Choose %s.", prose.Join(ledger.States(), "or"))
		}
	}
	var clauses []clause
	if f.Plan != "" {
		r, err := l.record(f.Plan)
		if err != nil {
			return nil, err
		}
		c := clause{terms: []term{bySet.of(string(f.Plan))}}
		if r != nil {
			c.list(r)
		}
		clauses = append(clauses, c)
	}
	if f.Target != "" {
		c, err := l.targetClause(f.Target)
		if err != nil {
			return nil, err
		}
		clauses = append(clauses, c)
	}
	if f.Operation != "" {
		clauses = append(clauses, clause{terms: []term{byOperation.named(f.Operation)}})
	}
	if f.Actor != "" {
		clauses = append(clauses, clause{terms: []term{byActor.named(f.Actor)}})
	}
	if f.Project != "" {
		clauses = append(clauses, clause{terms: []term{byProject.named(f.Project)}})
	}
	if f.Site != "" {
		clauses = append(clauses, clause{terms: []term{bySite.of(ledger.SiteKey(f.Site))}})
	}
	return clauses, nil
}

// list adds all of a plan's events to the clause.
func (c *clause) list(r *ledger.Record) {
	for _, seq := range r.Events {
		c.listed = append(c.listed, posting{seq: seq, plan: r.Seq()})
	}
}

// targetClause matches the events on every target that a name has stood for.
func (l *loadedStore) targetClause(name string) (c clause, err error) {
	for p, err := range l.newestFirst(byName.named(name), everything()) {
		if err != nil {
			return c, err
		}
		site, targets, err := l.targetsAt(p)
		if err != nil {
			return c, err
		}
		for _, t := range targets {
			found := byTarget.at(site, t.ID)
			if slices.Contains(c.terms, found) || (!strings.EqualFold(t.ID, name) && !strings.EqualFold(t.Key, name)) {
				continue
			}
			c.terms = append(c.terms, found)
			err := l.eachPlan(byLateTarget.at(site, t.ID), everything(), func(r *ledger.Record) bool {
				c.list(r)
				return true
			})
			if err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

// targetsAt gives the targets of a posting's plan, or of its denial.
func (l *loadedStore) targetsAt(p posting) (site string, targets []ledger.Target, err error) {
	if p.plan == 0 {
		e, err := l.events().event(p.seq)
		if err != nil || e.Denial == nil {
			return "", nil, err
		}
		return e.Denial.Site, e.Denial.Targets, nil
	}
	r, err := l.recordAt(p.plan)
	if err != nil {
		return "", nil, err
	}
	return r.Site, targetsOf(r), nil
}

// textFilter is text to look for, in lower case: as it is, and as JSON writes it.
type textFilter struct{ text, written []byte }

func newTextFilter(text string) textFilter {
	text = strings.ToLower(text)
	written := ledger.MustJSON(text)
	return textFilter{[]byte(text), written[1 : len(written)-1]}
}

// in reports whether one of an event's values holds the text. Keys do not count.
func (n textFilter) in(event []byte) bool {
	if len(n.text) == 0 {
		return true
	}
	// Rule out most events without parsing them. Only these two escapes can hide a match.
	if !bytes.Contains(bytes.ToLower(event), n.written) &&
		!bytes.Contains(event, []byte(`\u`)) && !bytes.Contains(event, []byte(`\/`)) {
		return false
	}
	for tokens := json.NewTokenizer(event); tokens.Next(); {
		value := []byte(tokens.Value)
		if tokens.IsKey || tokens.Delim != 0 {
			continue
		}
		if tokens.Value.String() {
			value = tokens.String()
		}
		if bytes.Contains(bytes.ToLower(value), n.text) {
			return true
		}
	}
	return false
}
