package projections

import (
	"fmt"
	"slices"

	"github.com/planledger/planledger/ledger"
)

// Record gives a plan or a set, or nil.
func (s *Store) Record(id ledger.ID) (*ledger.Record, error) {
	return s.newest(idTerm(id), func(r *ledger.Record) bool { return r.ID == id })
}

// ByKey gives the newest plan or set with an idempotency key, or nil.
func (s *Store) ByKey(key string) (*ledger.Record, error) {
	return s.newest(byKey.of(key), func(r *ledger.Record) bool { return r.IdempotencyKey == key })
}

// ByFingerprint gives the newest among the sets, and the applied additive plans,
// that have a fingerprint, or nil.
func (s *Store) ByFingerprint(fingerprint string) (*ledger.Record, error) {
	return s.newest(byFingerprint.of(fingerprint), func(r *ledger.Record) bool {
		return r.Fingerprint == fingerprint && (r.Set != nil || r.State == ledger.Applied)
	})
}

// Event gives the stored bytes of the event at a position, or nil.
func (s *Store) Event(seq uint64) ([]byte, error) {
	return read(s, func(l *loadedStore) ([]byte, error) {
		if !l.all().has(seq) {
			return nil, nil
		}
		l.bodies.Lock()
		defer l.bodies.Unlock()
		l.bodies.db = l.db
		data, err := l.bodies.data(seq)
		return slices.Clone(data), err
	})
}

// OnTarget gives the plans that touch a target, and whose last event is after a position.
func (s *Store) OnTarget(site, targetID string, after uint64) ([]*ledger.Record, error) {
	t, within := byTarget.at(site, targetID), span{after + 1, everything().last}
	if s.surelyLacks(t, within) {
		return nil, nil
	}
	return read(s, func(l *loadedStore) (found []*ledger.Record, err error) {
		err = l.eachPlan(t, within, func(r *ledger.Record) bool {
			if r.Site == site && slices.Contains(r.Lookups(), targetID) {
				found = append(found, r)
			}
			return true
		})
		return found, err
	})
}

// surelyLacks is true where memory alone shows that no event in the span has the term.
func (s *Store) surelyLacks(t term, within span) bool {
	s.memory.RLock()
	defer s.memory.RUnlock()
	return s.loaded != nil && !s.loaded.mayHave(t, within)
}

func (s *Store) newest(t term, wanted func(*ledger.Record) bool) (*ledger.Record, error) {
	if s.surelyLacks(t, everything()) {
		return nil, nil
	}
	return read(s, func(l *loadedStore) (*ledger.Record, error) { return l.newest(t, wanted) })
}

func (l *loadedStore) newest(t term, wanted func(*ledger.Record) bool) (found *ledger.Record, err error) {
	err = l.eachPlan(t, everything(), func(r *ledger.Record) bool {
		if wanted(r) {
			found = r
		}
		return found == nil
	})
	return found, err
}

// eachPlan gives each plan once that has the term on an event in the span,
// newest event first, for as long as each returns true.
func (l *loadedStore) eachPlan(t term, within span, each func(*ledger.Record) bool) error {
	seen := map[uint64]bool{0: true}
	for p, err := range l.newestFirst(t, within) {
		if err != nil {
			return err
		}
		if seen[p.plan] {
			continue
		}
		seen[p.plan] = true
		if r, err := l.recordAt(p.plan); err != nil || !each(r) {
			return err
		}
	}
	return nil
}

func (l *loadedStore) record(id ledger.ID) (*ledger.Record, error) {
	return l.newest(idTerm(id), func(r *ledger.Record) bool { return r.ID == id })
}

func (l *loadedStore) recordAt(seq uint64) (*ledger.Record, error) {
	r, _, err := l.rowAt(seq)
	return r, err
}

// rowAt gives a record and its checksum. If the disk loses a write, an older row
// comes back with a valid checksum. That row could show an ended plan as open, and
// let it be claimed again, so each row is compared with the open plans in memory.
func (l *loadedStore) rowAt(seq uint64) (*ledger.Record, uint64, error) {
	row, err := l.db.get(plans, seq)
	if err != nil {
		return nil, 0, err
	}
	r, sum := new(ledger.Record), plans.checksum(seq, row)
	if err := ledger.UnmarshalOwn(row, r); err != nil {
		return nil, 0, err
	}
	if known, open := l.open[seq]; open != r.State.Open() || (open && known.sum != sum) {
		return nil, 0, fmt.Errorf("the row of plan %s is out of date", r.ID)
	}
	return r, sum, nil
}

func (l *loadedStore) all() span            { return span{1, l.Summary.Head.Seq} }
func (l *loadedStore) events() *eventReader { return &eventReader{db: l.db} }
