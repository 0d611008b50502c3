package projections

import (
	"errors"
	"fmt"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/ledger"
)

const (
	// checkpointBytes is about how large the write-ahead log grows.
	checkpointBytes = 32 << 20
	// commitBytes is about what the smallest commit adds to it.
	commitBytes = 128 << 10
	// pendingRows bounds the rows that Load reads for the recent index.
	pendingRows = 2048
)

// saver holds the buffers and counters that last from one Save to the next.
type saver struct {
	indexer
	row []byte
	// walBytes is about how many bytes were written since the last checkpoint.
	walBytes int
}

// change is what a fold changes in memory. It is applied only after the commit succeeds.
type change struct {
	totalsRow
	newSegment *segment
	postings   []posting
	infos      []recordInfo
}

// Save stores a fold, whole or not at all. If the disk is full, the store keeps
// answering as of the previous fold, and the caller may save this one again.
func (s *Store) Save(fold ledger.Fold) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	switch {
	case s.loaded == nil:
		return damaged(errNotLoaded)
	case len(fold.Entries) == 0:
		return nil
	}
	err := s.save(s.loaded, fold)
	switch {
	case err == nil:
		return nil
	case !isDiskFull(err):
		// Closing rolls back.
		return damaged(errors.Join(err, s.replace(nil)))
	}
	_ = s.loaded.db.exec("ROLLBACK") // SQLite may have rolled back by itself.
	clear(s.saver.namesPosted)
	return ledger.Errorf(ledger.LedgerFull, "the projections have no room: %v", err).
		WithHint("Free some space on the ledger's disk.")
}

func (s *Store) save(l *loadedStore, fold ledger.Fold) error {
	if head := l.Summary.Head.Seq; fold.Entries[0].Seq != head+1 {
		return fmt.Errorf("they end at event %d, and were given event %d", head, fold.Entries[0].Seq)
	}
	if err := l.db.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	c := &change{totalsRow: l.totalsRow}
	steps := []func(*loadedStore, ledger.Fold, *change) error{
		s.putIndex, s.putRecords, putOutcomes, putSubtrees, putStubTrees, putEventsAndTotals,
	}
	for _, step := range steps {
		if err := step(l, fold, c); err != nil {
			return err
		}
	}
	if err := s.commit(l, fold, c); err != nil {
		return err
	}
	// All connections share one page cache. Unless the writer frees its pages, it
	// ends up holding them all, and readers must go to the file for every page.
	if err := l.db.exec("PRAGMA shrink_memory"); err != nil {
		return err
	}
	if s.saver.walBytes += commitBytes; s.saver.walBytes < checkpointBytes {
		return nil
	}
	s.saver.walBytes = 0
	// A full disk is no error here: the fold is saved, and a later checkpoint catches up.
	if err := l.db.exec("PRAGMA wal_checkpoint(PASSIVE)"); !isDiskFull(err) {
		return err
	}
	return nil
}

func putEventsAndTotals(l *loadedStore, fold ledger.Fold, c *change) error {
	if err := l.db.putEvents(fold.Entries); err != nil {
		return err
	}
	c.Summary = fold.Summary
	for _, e := range fold.Entries {
		c.Events += EventChecksum(e.Data)
	}
	row := ledger.MustJSON(c.totalsRow)
	// A deep copy, because the caller may change the maps in its summary.
	c.totalsRow = totalsRow{}
	if err := ledger.UnmarshalOwn(row, &c.totalsRow); err != nil {
		return err
	}
	return l.db.put(totals, 0, row)
}

func (s *Store) putIndex(l *loadedStore, fold ledger.Fold, c *change) (err error) {
	first := fold.Entries[0].Seq
	switch {
	case c.Pending >= s.segmentPostings:
		if c.newSegment, err = l.db.putSegment(l.recent, uint64(c.Segments), first-1); err != nil {
			return err
		}
		c.Segments, c.Pending = c.Segments+1, 0
		err = l.db.exec("DELETE FROM pending")
	case (first-1)/pendingRows != fold.Summary.Head.Seq/pendingRows:
		err = l.db.joinPending(first - 1)
	}
	if err != nil {
		return err
	}
	c.postings = s.saver.post(fold)
	c.Pending += len(c.postings)
	s.saver.row = appendPostings(s.saver.row[:0], c.postings)
	return l.db.put(pending, first, s.saver.row)
}

// joinPending makes one row of the many that small folds have left since the
// last multiple of pendingRows.
func (db *database) joinPending(last uint64) error {
	where := fmt.Sprintf("key >= %d", last/pendingRows*pendingRows)
	var rows int
	err := db.writer.QueryRowContext(background(), "SELECT count(*) FROM pending WHERE "+where).Scan(&rows)
	if err != nil || rows < 64 {
		return err
	}
	var postings []posting
	err = scan(db.writer, pending, where, func(_ uint64, row []byte) error {
		readPostings(row, func(p posting) { postings = append(postings, p) })
		return nil
	})
	if err == nil {
		err = db.exec("DELETE FROM pending WHERE " + where)
	}
	if err != nil {
		return err
	}
	return db.put(pending, last, appendPostings(nil, postings))
}

func (s *Store) putRecords(l *loadedStore, fold ledger.Fold, c *change) (err error) {
	c.infos = make([]recordInfo, len(fold.Records))
	for i, r := range fold.Records {
		key, put := r.Seq(), l.db.puts[plans]
		if key < fold.Entries[0].Seq {
			was, err := l.storedInfo(key)
			if err != nil {
				return err
			}
			c.count(was, -1)
			c.Records -= was.sum
			put = l.db.update
		}
		if s.saver.row, err = appendTrusted(s.saver.row[:0], r); err != nil {
			return err
		}
		s.saver.row = plans.addChecksum(key, s.saver.row)
		now := infoOf(r, storedChecksum(s.saver.row))
		c.count(now, 1)
		c.Records += now.sum
		c.infos[i] = now
		s.saver.walBytes += 2 * len(s.saver.row)
		if _, err := put.ExecContext(background(), int64(key), int64(now.state), s.saver.row); err != nil {
			return err
		}
	}
	return nil
}

// appendTrusted encodes a value without validating its raw JSON, which was parsed before.
func appendTrusted[T any](to []byte, value T) ([]byte, error) {
	return json.Append(to, value, json.SortMapKeys|json.TrustRawMessage)
}

// storedInfo describes a record as the previous fold left it.
func (l *loadedStore) storedInfo(key uint64) (recordInfo, error) {
	if was, ok := l.open[key]; ok {
		return was, nil
	}
	r, sum, err := l.rowAt(key)
	if err != nil {
		return recordInfo{}, err
	}
	return infoOf(r, sum), nil
}

func (s *Store) commit(l *loadedStore, fold ledger.Fold, c *change) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	if err := l.db.exec("COMMIT"); err != nil {
		return err
	}
	l.totalsRow = c.totalsRow
	for i, r := range fold.Records {
		if r.State.Open() {
			l.open[r.Seq()] = c.infos[i]
		} else {
			delete(l.open, r.Seq())
		}
	}
	s.memory.Lock()
	defer s.memory.Unlock()
	if c.newSegment != nil {
		l.segments = append(l.segments, c.newSegment)
		l.recent.first, l.recent.links = c.newSegment.last+1, l.recent.links[:0]
		clear(l.recent.newest)
	}
	l.recent.add(c.postings)
	return nil
}
