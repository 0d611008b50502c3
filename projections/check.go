package projections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/planledger/planledger/ledger"
)

// Checksum is what a record adds to [ledger.Contents].
func Checksum(r *ledger.Record) uint64 {
	row, _ := appendTrusted(make([]byte, 0, 2048), r) // a folded record holds only valid JSON
	return plans.checksum(r.Seq(), row)
}

// EventChecksum is what an event adds to [ledger.Contents].
func EventChecksum(data []byte) uint64 { return xxhash.Sum64(data) }

// Contents gives what the host's projections claim to hold.
func (c Client) Contents(ctx context.Context) (ledger.Contents, error) {
	return ask[ledger.Contents](ctx, c, contentsKind, struct{}{})
}

func (l *loadedStore) contents() ledger.Contents {
	return ledger.Contents{Summary: l.Summary, Records: l.Records, Events: l.Events}
}

// Check makes the host read every row of its projections, and compare the sums with
// their [ledger.Contents]. If they differ, the host rebuilds the projections.
func (c Client) Check(ctx context.Context) (err error) {
	for state := (checkState{}); err == nil && !state.Done; {
		state, err = ask[checkState](ctx, c, checkKind, state)
	}
	return err
}

// checkState is both the query and its reply. A check may take far longer than
// one query may, so the client polls until it is done.
type checkState struct {
	Run  ledger.ID `json:"run,omitempty"`
	Done bool      `json:"done,omitempty"`
}

// checker runs one check at a time. Clients that ask meanwhile share its result.
type checker struct {
	sync.Mutex
	last *checkRun
}

type checkRun struct {
	id     ledger.ID
	cancel context.CancelFunc
	// done is closed once err is set.
	done chan struct{}
	err  error
}

func (r *checkRun) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// join gives the run that the client knows, or the one under way, or a new one.
func (c *checker) join(known ledger.ID, pool *sql.DB) *checkRun {
	c.Lock()
	defer c.Unlock()
	if c.last != nil && (c.last.id == known || !c.last.ended()) {
		return c.last
	}
	ctx, cancel := context.WithCancel(background())
	run := &checkRun{id: ledger.NewID(time.Now()), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(run.done)
		defer cancel()
		run.err = checkRows(ctx, pool)
	}()
	c.last = run
	return run
}

func (c *checker) stop() {
	c.Lock()
	defer c.Unlock()
	if c.last != nil {
		c.last.cancel()
		<-c.last.done
	}
}

func (s *Store) check(ctx context.Context, request []byte) ([]byte, error) {
	var state checkState
	if err := ledger.Unmarshal(request, &state); err != nil {
		return nil, malformed(err)
	}
	run, err := read(s, func(l *loadedStore) (*checkRun, error) { return l.checker.join(state.Run, l.db.pool), nil })
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, s.checkWait)
	defer cancel()
	select {
	case <-run.done:
		return ledger.MustJSON(checkState{Done: true}), damaged(run.err)
	case <-waiting.Done():
		return ledger.MustJSON(checkState{Run: run.id}), ctx.Err()
	}
}

// checkRows reads a snapshot, so it does not hold up saves.
func checkRows(ctx context.Context, pool *sql.DB) error {
	snapshot, err := pool.BeginTx(background(), nil)
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }()
	var stored totalsRow
	var rows [tableCount]int
	var records, events uint64
	var pageCount, postings int
	var reader eventReader
	for t := range tableCount {
		err := scan(snapshot, t, "true", func(key uint64, row []byte) error {
			switch rows[t]++; t {
			case plans:
				records += plans.checksum(key, row)
			case blocks:
				if err := reader.unpack(key, row); err != nil {
					return err
				}
				for _, data := range reader.events {
					events += EventChecksum(data)
				}
			case segments:
				pageCount += len(readSegment(key, row).pages)
			case pending:
				readPostings(row, func(posting) { postings++ })
			case totals:
				return ledger.UnmarshalOwn(row, &stored)
			default:
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	if records != stored.Records || events != stored.Events || rows[pages] != pageCount || postings != stored.Pending ||
		rows[segments] != stored.Segments || rows[minutes] != stored.Minutes ||
		rows[stubTrees] != stored.StubRows || uint64(rows[subtrees]) != stored.Summary.Head.Seq>>storedLevel {
		return errors.New("the rows do not match their totals")
	}
	for code, want := range stored.Counts {
		var count int
		if err := snapshot.QueryRowContext(background(), "SELECT count(*) FROM plans WHERE state = ?", code).Scan(&count); err != nil {
			return err
		}
		if count != want {
			return fmt.Errorf("%d plans are listed under a state that has %d", count, want)
		}
	}
	return nil
}
