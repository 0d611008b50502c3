package projections

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// FileName is the database's name in its folder.
const FileName = "projections.db"

// segmentPostings keeps the in-memory part of the index near 6 MB, which is some 14,000 plans.
const segmentPostings = 1 << 18

var errNotLoaded = errors.New("the store is not loaded")

// Store holds the projections. The host saves folds to it, looks up closed plans
// in it, and passes queries to it. Every call fails until Load or Reset has
// succeeded, and again after a Save has failed for any reason but a full disk.
type Store struct {
	path string
	// segmentPostings is how many postings stay in memory before they are written as a segment.
	segmentPostings int
	// checkWait is how long one query waits for a running check to end.
	checkWait time.Duration

	// Locks are taken in this order:
	//   - writing lets one caller at a time change the store.
	//   - reading is shared by those who read rows, and exclusive during a commit.
	//   - memory guards the in-memory index, so that a look-up that finds nothing
	//     there need not wait for a commit.
	// Setting loaded takes all three. Reading it takes any one.
	writing sync.Mutex
	reading sync.RWMutex
	memory  sync.RWMutex
	loaded  *loadedStore

	saver saver
}

// loadedStore is the open database, and what memory holds of it, as of the last saved fold.
type loadedStore struct {
	index
	totalsRow
	// open has each open plan, by the position of its first event.
	open map[uint64]recordInfo
	// bodies keeps its last block of events, because the host asks for queued plans in order.
	bodies struct {
		sync.Mutex
		eventReader
	}
	checker checker
}

// totalsRow is the one row of the table totals.
type totalsRow struct {
	Summary ledger.Summary `json:"summary"`
	// Counts has the number of records in each state, by [stateCode].
	Counts [16]int `json:"counts"`
	// Unlisted has how many of those are steps of sets whose creation never finished.
	Unlisted [16]int `json:"unlisted"`
	// Records and Events are the sums of the records' and the events' checksums.
	Records uint64 `json:"records"`
	Events  uint64 `json:"events"`
	// Segments, Pending and Minutes count what the index and the outcomes hold,
	// so that a lost row is noticed.
	Segments int `json:"segments"`
	Pending  int `json:"pending"`
	Minutes  int `json:"minutes"`
	// Tree is the Merkle tree of all the events.
	Tree merkle.Edge `json:"tree,omitempty"`
	// StubTrees are the trees of the erasures whose own event is still to come. StubRows counts the rows of all.
	StubTrees map[ledger.ID]stubTree `json:"stubTrees,omitempty"`
	StubRows  int                    `json:"stubRows,omitempty"`
}

// recordInfo is what the totals and the status need to know of a record.
type recordInfo struct {
	state    int
	sum      uint64
	unlisted bool
	inert    bool
	// set identifies a step's change set. It is 0 for any other plan.
	set term
	// waiting is since when appliers may take the plan, in Unix nanoseconds, or 0.
	waiting int64
	// awaiting is the same for a plan that awaits approval.
	awaiting int64
}

func infoOf(r *ledger.Record, sum uint64) recordInfo {
	s := recordInfo{state: stateCode(r.State), sum: sum, unlisted: !r.Listed(), inert: r.Inert}
	if r.Step != nil && !r.Inert {
		s.set = bySet.of(string(r.Step.SetID))
	}
	if r.InQueue() {
		s.waiting = r.Updated.UnixNano()
	} else if r.State == ledger.AwaitingApproval && r.Listed() {
		s.awaiting = r.Updated.UnixNano()
	}
	return s
}

// count adds a record to the counts, or with n = -1 takes it out.
func (t *totalsRow) count(s recordInfo, n int) {
	if t.Counts[s.state] += n; s.unlisted {
		t.Unlisted[s.state] += n
	}
}

// stateCode is a state as the table plans holds it. A change set's is 0.
func stateCode(s ledger.State) int { return slices.Index(ledger.States(), s) + 1 }

// Open gives the store in a folder, and creates the folder. Nothing is read until Load.
func Open(dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	return &Store{path: path, segmentPostings: segmentPostings, checkWait: 2 * time.Second}, os.MkdirAll(dir, 0o700)
}

// exclusively closes the database, and calls then while no other caller can change the store.
func (s *Store) exclusively(then func(closing error) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return then(s.replace(nil))
}

// replace switches to l, which may be nil, and closes the database that was open.
func (s *Store) replace(l *loadedStore) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.memory.Lock()
	old := s.loaded
	s.loaded, s.saver = l, saver{indexer: indexer{namesPosted: map[term]bool{}}}
	s.memory.Unlock()
	if old == nil {
		return nil
	}
	old.checker.stop()
	return old.db.close()
}

// Close closes the file.
func (s *Store) Close() error { return s.exclusively(func(closing error) error { return closing }) }

// Reset empties the store, however damaged it is.
func (s *Store) Reset() error {
	return s.exclusively(func(error) error {
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.path), 0o700), removeDatabase(s.path)); err != nil {
			return err
		}
		return s.load(func(*ledger.Record) {})
	})
}

// Load gives the last fold's summary, and each open plan in the order of creation.
func (s *Store) Load(open func(*ledger.Record)) (summary ledger.Summary, err error) {
	err = s.exclusively(func(error) error {
		if err := s.load(open); err != nil {
			return damaged(err)
		}
		// A deep copy, because the caller may change it.
		return ledger.UnmarshalOwn(ledger.MustJSON(s.loaded.Summary), &summary)
	})
	return summary, err
}

func (s *Store) load(open func(*ledger.Record)) error {
	db, err := openDatabase(s.path)
	if err != nil {
		return err
	}
	l := &loadedStore{index: index{db: db}, open: map[uint64]recordInfo{}}
	row, err := db.get(totals, 0)
	if err == nil {
		err = ledger.UnmarshalOwn(row, &l.totalsRow)
	}
	if err == nil {
		err = l.loadIndex()
	}
	if err == nil {
		err = l.loadOpen(open)
	}
	if err != nil {
		return errors.Join(err, db.close())
	}
	err = s.replace(l)
	// Count the write-ahead log that a killed host left behind. Otherwise it would
	// grow without end under hosts that each die before their first checkpoint.
	if log, statErr := os.Stat(s.path + "-wal"); statErr == nil {
		s.saver.walBytes = int(log.Size())
	}
	return err
}

func (l *loadedStore) loadIndex() error {
	next := uint64(1)
	err := scan(l.db.pool, segments, "true", func(key uint64, row []byte) error {
		s := readSegment(key, row)
		l.segments, next = append(l.segments, s), s.last+1
		return nil
	})
	if err != nil {
		return err
	}
	l.recent = newRecent(next)
	err = scan(l.db.pool, pending, "true", func(_ uint64, row []byte) error {
		readPostings(row, func(p posting) { l.recent.add([]posting{p}) })
		return nil
	})
	if err == nil && (len(l.segments) != l.Segments || len(l.recent.links) != l.Pending) {
		return errors.New("part of the index is missing")
	}
	return err
}

func (l *loadedStore) loadOpen(open func(*ledger.Record)) error {
	var codes []string
	missing := 0
	for _, state := range ledger.States() {
		if state.Open() {
			codes, missing = append(codes, fmt.Sprint(stateCode(state))), missing+l.Counts[stateCode(state)]
		}
	}
	// The inner query lets SQLite sort the keys alone, and not whole rows.
	where := "key IN (SELECT key FROM plans WHERE state IN (" + strings.Join(codes, ",") + "))"
	err := scan(l.db.pool, plans, where, func(key uint64, row []byte) error {
		r := new(ledger.Record)
		if err := ledger.UnmarshalOwn(row, r); err != nil || !r.State.Open() {
			return errors.Join(err, fmt.Errorf("the plan at %d is listed as open, and is not", key))
		}
		l.open[key] = infoOf(r, plans.checksum(key, row))
		missing--
		open(r)
		return nil
	})
	if err == nil && missing != 0 {
		return errors.New("the open plans do not match their count")
	}
	return err
}

// read calls f, and keeps commits waiting until it returns. A [ledger.Error] from
// f is about the request. Any other error means that the store is damaged.
func read[T any](s *Store, f func(*loadedStore) (T, error)) (result T, err error) {
	s.reading.RLock()
	defer s.reading.RUnlock()
	if s.loaded == nil {
		return result, damaged(errNotLoaded)
	}
	result, err = f(s.loaded)
	return result, damaged(err)
}

func damaged(err error) error {
	if _, ours := errors.AsType[*ledger.Error](err); ours || err == nil {
		return err
	}
	return ledger.Errorf(ledger.LedgerDamaged, "the projections cannot be trusted: %v", err).
		WithHint("They are rebuilt from the events. Run the command again.")
}

func (l *loadedStore) status() Status {
	s := Status{
		Head: l.Summary.Head, Counts: map[ledger.State]int{}, Sets: l.Counts[0],
		Paused: l.Summary.Paused, Sealed: l.Summary.Sealed, Policy: l.Summary.Policy, Members: l.Summary.Members,
	}
	for _, state := range ledger.States() {
		s.Counts[state] = l.Counts[stateCode(state)] - l.Unlisted[stateCode(state)]
	}
	openSets := map[term]bool{}
	for _, plan := range l.open {
		if plan.set != 0 {
			openSets[plan.set] = true
		}
		if plan.awaiting != 0 && (s.OldestAwaiting.IsZero() || plan.awaiting < s.OldestAwaiting.UnixNano()) {
			s.OldestAwaiting = time.Unix(0, plan.awaiting).UTC()
		}
		if plan.waiting == 0 {
			continue
		}
		if s.Queued++; s.Queued == 1 || plan.waiting < s.OldestQueued.UnixNano() {
			s.OldestQueued = time.Unix(0, plan.waiting).UTC()
		}
	}
	s.OpenSets = len(openSets)
	return s
}
