package projections

import (
	"iter"
	"slices"
	"strconv"

	"github.com/planledger/planledger/ledger"
)

func (l *loadedStore) list(q ListQuery) (encodedPage, error) {
	within := l.all()
	if q.Cursor != "" {
		last, err := strconv.ParseUint(q.Cursor, 10, 63)
		if err != nil {
			return encodedPage{}, ledger.Errorf(ledger.InputInvalid, "%q is not a cursor", q.Cursor).
				WithHint("Use the cursor of the page before.")
		}
		within.last = min(within.last, last)
	}
	b, looked := replyItems{events: l.events(), previewOnly: q.PreviewOnly}, 0
	s, err := l.newSieve(q, b.events)
	if err == nil {
		within, err = s.creations(within)
	}
	if err != nil {
		return encodedPage{}, err
	}
	positions, err := l.listCandidates(q, within)
	if err != nil {
		return encodedPage{}, err
	}
	for seq, err := range positions {
		if err != nil {
			return encodedPage{}, err
		}
		soFar := encodedPage{Plans: b.items, Cursor: strconv.FormatUint(seq, 10)}
		if looked >= replyCandidates || b.bytes >= replyBytes {
			return soFar, nil
		}
		looked++
		if !q.AnyEvent {
			if found, err := s.hasEvent(seq); err != nil {
				return encodedPage{}, err
			} else if !found {
				continue
			}
		}
		r, err := l.recordAt(seq)
		if err != nil {
			return encodedPage{}, err
		}
		if q.Sets != (r.Set != nil) || !r.Listed() {
			continue
		}
		var counts map[ledger.State]int
		var steps []*ledger.Record
		if q.Sets {
			if steps, err = l.summarizeSet(r); err != nil {
				return encodedPage{}, err
			}
			counts, looked = ledger.CountStates(steps), looked+len(steps)
		}
		if len(q.States) > 0 && !q.wantsState(r.State, r.Queued) && !q.wantsOpenStep(counts, r.Queued) {
			continue
		}
		if found, err := s.passes(r, steps); err != nil {
			return encodedPage{}, err
		} else if !found {
			continue
		}
		if len(b.items) >= max(q.Limit, 1) {
			return soFar, nil
		}
		if q.Sets {
			b.keep(ledger.MustJSON(Item{Record: r, Counts: counts}))
		} else if err := b.add(r); err != nil {
			return encodedPage{}, err
		}
	}
	return encodedPage{Plans: b.items}, nil
}

// wantsState reports whether the query asks for a plan in this state.
func (q ListQuery) wantsState(state ledger.State, queued bool) bool {
	return slices.Contains(q.States, state) || (queued && state == ledger.Planned && slices.Contains(q.States, Queued))
}

// wantsOpenStep reports whether the query asks for the state of one of a set's open steps.
func (q ListQuery) wantsOpenStep(counts map[ledger.State]int, queued bool) bool {
	for state := range counts {
		if state.Open() && q.wantsState(state, queued) {
			return true
		}
	}
	return false
}

// summarizeSet gives a set's steps. It fills in the set's state from them, whether it is
// queued, and when its first waiting step expires.
func (l *loadedStore) summarizeSet(set *ledger.Record) (_ []*ledger.Record, err error) {
	steps := make([]*ledger.Record, len(set.Set.Steps))
	set.Queued = false
	for i, id := range slices.Backward(set.Set.Steps) {
		if steps[i], err = l.latestRetry(id); err != nil {
			return nil, err
		}
		if steps[i].State.Waiting() {
			set.Queued, set.ExpiresAt = set.Queued || steps[i].Queued, steps[i].ExpiresAt
		}
	}
	set.State = ledger.SetState(steps)
	return steps, nil
}

// listCandidates gives, newest first, the positions of the records that match
// the indexed conditions. It may give some in other states.
func (l *loadedStore) listCandidates(q ListQuery, within span) (iter.Seq2[uint64, error], error) {
	if q.Sets {
		// The index has these of steps alone: see [sieve.passes].
		q.Target, q.Operation = "", ""
	}
	clauses, err := l.clauses(q.Filter)
	if err != nil {
		return nil, err
	}
	var codes []int
	inStates, all := 0, 0
	for i, state := range ledger.States() {
		all += l.Counts[i+1]
		if q.wantsState(state, true) || (len(q.States) == 0 && len(clauses) == 0) {
			codes, inStates = append(codes, i+1), inStates+l.Counts[i+1]
		}
	}
	if q.Sets {
		codes, inStates = []int{0}, l.Counts[0]
	}
	if len(clauses) == 0 {
		return l.inStates(codes, within), nil
	}
	// For a rare state, listing its plans costs less than reading each match to learn its state.
	stateIsRare := (q.Sets || len(q.States) > 0) && inStates <= all/8
	return func(yield func(uint64, error) bool) {
		for _, p := range l.parts(within, true) {
			found, err := l.createdIn(p, clauses, codes, stateIsRare)
			if err != nil {
				yield(0, err)
				return
			}
			for _, seq := range slices.Backward(found) {
				if !yield(seq, nil) {
					return
				}
			}
		}
	}, nil
}

// createdIn gives, in order, the first events in a part that match the clauses.
func (l *loadedStore) createdIn(p part, clauses []clause, codes []int, stateIsRare bool) ([]uint64, error) {
	if !p.mayMatchAll(clauses) {
		return nil, nil
	}
	if stateIsRare {
		var c clause
		for seq, err := range l.inStates(codes, p.span) {
			if err != nil {
				return nil, err
			}
			c.listed = append(c.listed, posting{seq: seq, plan: seq})
		}
		clauses = append([]clause{c}, clauses...)
	}
	found, err := l.matchesOfAll(p, clauses)
	var seqs []uint64
	for _, f := range found {
		if f.seq == f.plan {
			seqs = append(seqs, f.seq)
		}
	}
	return slices.Compact(seqs), err
}

// inStates gives, newest first, the positions of the records in some states.
func (l *loadedStore) inStates(codes []int, within span) iter.Seq2[uint64, error] {
	const chunk = 128
	return func(yield func(uint64, error) bool) {
		for !within.empty() {
			var keys []uint64
			for _, code := range codes {
				if l.Counts[code] == 0 {
					continue
				}
				more, err := l.db.keysInState(code, within, chunk)
				if err != nil {
					yield(0, err)
					return
				}
				keys = append(keys, more...)
			}
			slices.Sort(keys)
			for _, key := range slices.Backward(keys[max(len(keys)-chunk, 0):]) {
				if within.last = min(key, within.last) - 1; !yield(key, nil) {
					return
				}
			}
			if len(keys) < chunk {
				return
			}
		}
	}
}
