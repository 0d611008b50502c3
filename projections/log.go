package projections

import (
	"iter"

	"github.com/planledger/planledger/ledger"
)

// log replies with framed events, and a [logProgress] after them.
func (l *loadedStore) log(q LogQuery) ([]byte, error) {
	within := l.all().within(span{min(q.After, l.Summary.Head.Seq) + 1, q.Before - 1})
	events := l.events()
	within, err := events.during(within, q.Since, q.Until)
	if err != nil {
		return nil, err
	}
	clauses, err := l.clauses(q.Filter)
	if err != nil {
		return nil, err
	}
	var reply []byte
	progress, text, looked, given := logProgress{Head: l.Summary.Head.Seq, Erasure: l.Summary.Erasure}, newTextFilter(q.Text), 0, 0
	for p, err := range l.logCandidates(append(clauses, eventClauses(q)...), within, q.Backward) {
		if err != nil {
			return nil, err
		}
		if p.seq == progress.Reached {
			continue
		}
		data, err := events.data(p.seq)
		if err != nil {
			return nil, err
		}
		if text.in(data) {
			reply, given = frame(reply, data), given+1
		}
		progress.Reached, looked = p.seq, looked+1
		if progress.More = looked == replyCandidates || len(reply) >= replyBytes || (given > 0 && given == q.Limit); progress.More {
			break
		}
	}
	return frame(reply, ledger.MustJSON(progress)), nil
}

func eventClauses(q LogQuery) (clauses []clause) {
	var types, states clause
	for _, t := range q.Types {
		types.terms = append(types.terms, byType.of(string(t)))
	}
	for _, s := range q.States {
		states.terms = append(states.terms, byState.of(string(s)), byType.of(string(typesLeadingTo()[s])))
	}
	for _, c := range []clause{types, states} {
		if len(c.terms) > 0 {
			clauses = append(clauses, c)
		}
	}
	return clauses
}

func (l *loadedStore) logCandidates(clauses []clause, within span, backward bool) iter.Seq2[posting, error] {
	if len(clauses) > 0 {
		return l.search(clauses, within, backward)
	}
	return func(yield func(posting, error) bool) {
		for i := uint64(0); within.first+i <= within.last; i++ {
			seq := within.first + i
			if backward {
				seq = within.last - i
			}
			if !yield(posting{seq: seq}, nil) {
				return
			}
		}
	}
}
