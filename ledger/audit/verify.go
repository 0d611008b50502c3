package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// Verifier checks a history: the positions, the chain, each plan's digest, and
// the rules of a plan's life. All its fields are optional.
type Verifier struct {
	Checkpoints []Checkpoint
	// Projections is compared with a fresh fold, at the position that it reached.
	Projections *Projections
	// Each is given every event that has passed. The next may yet show it altered.
	Each     func(ledger.Entry) error
	Progress func(events uint64)

	// finish is given the ledger that a sound history comes to.
	finish func(*ledger.Ledger) error
	// mayBeFiltered says that a gap is no sign of damage, though it leaves the events unverified.
	mayBeFiltered bool
}

// Projections is what the read models claim to hold, and how they add it up.
type Projections struct {
	ledger.Contents
	RecordChecksum func(*ledger.Record) uint64
	EventChecksum  func(data []byte) uint64
}

// Report is how far a history is sound.
type Report struct {
	// Good is the last event that nothing casts doubt on.
	Good  ledger.Head
	Plans int
	// Root is that of the Merkle tree of a history that is sound to its end.
	Root string
	// FirstStub is the position of the first erased event, if there is one.
	FirstStub uint64
}

// decoded is an event, or why its bytes are none. Its hash is set either way.
type decoded struct {
	ledger.Entry
	fault error
}

const batchEvents = 512

// Verify names the first bad event, with the code [ledger.LedgerDamaged]. The
// report stands beside an error too.
func (v Verifier) Verify(ctx context.Context, source Source) (Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	var stages sync.WaitGroup
	defer stages.Wait()
	defer cancel()
	raw, events := make(chan [][]byte, 8), make(chan []decoded, 2)
	var readErr error
	stages.Go(func() {
		defer close(raw)
		readErr = inBatches(ctx, source, raw)
	})
	stages.Go(func() {
		defer close(events)
		for batch := range raw {
			_ = send(ctx, events, decodeAll(batch)) // After a cancellation the reader ends too.
		}
	})

	w := walk{Verifier: v, fold: newFreshFold(v.Projections)}
	var err error
	if w.ledger, err = ledger.Load(w.fold); err != nil {
		return Report{}, err
	}
	// An event is judged once the next is known, which tells who broke a link.
	var held *decoded
	for batch := range events {
		for i := range batch {
			if held != nil {
				if err := w.step(*held, &batch[i]); err != nil {
					return w.report, err
				}
			}
			held = &batch[i]
		}
	}
	if held != nil {
		err = w.step(*held, nil)
	}
	for _, failure := range []error{ctx.Err(), err, readErr} {
		if failure != nil {
			return w.report, failure
		}
	}
	if err = w.end(); err == nil {
		w.report.Root = w.tree.Root().String()
	}
	return w.report, err
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// inBatches passes on even the events before a failure, since they may hold an earlier fault.
func inBatches(ctx context.Context, source Source, to chan<- [][]byte) error {
	var batch [][]byte
	size := 0
	err := source(ctx, func(data []byte) error {
		if batch, size = append(batch, data), size+len(data); len(batch) < batchEvents && size < 1<<20 {
			return nil
		}
		full := batch
		batch, size = make([][]byte, 0, batchEvents), 0
		return send(ctx, to, full)
	})
	if sendErr := send(ctx, to, batch); err == nil {
		return sendErr
	}
	return err
}

func decodeAll(batch [][]byte) []decoded {
	events := make([]decoded, len(batch))
	for i, data := range batch {
		e, err := decodeUntrusted(data)
		switch {
		case err != nil:
			e = ledger.Entry{Data: data, Hash: ledger.HashOf(data)}
		case e.Plan != nil && e.Origin != nil && e.Erased == nil && !digestHolds(e):
			err = ledger.Damaged("plan %s is not the one that its digest covers", e.PlanID)
		}
		events[i] = decoded{e, err}
	}
	return events
}

// decodeUntrusted has the standard library read a long event first, since it limits nesting and
// [ledger.Decode] does not. A short event cannot nest deeply enough to overflow the stack.
func decodeUntrusted(data []byte) (ledger.Entry, error) {
	if len(data) > 10_000 {
		if err := ledger.Unmarshal(data, new(struct{})); err != nil {
			return ledger.Entry{}, ledger.Damaged("an event is not valid JSON: %v", err)
		}
	}
	return ledger.Decode(data)
}

// digestHolds hashes the plan's own bytes, which may hold fields that this
// version does not know.
func digestHolds(e ledger.Entry) bool {
	// As a host writes the event, the plan comes last.
	if _, rest, _ := bytes.Cut(e.Data, []byte(`},"plan":`)); len(rest) > 0 && ledger.HashOf(rest[:len(rest)-1]) == e.Origin.Digest {
		return true
	}
	var parts struct {
		Plan ledger.JSON `json:"plan"`
	}
	return ledger.Unmarshal(e.Data, &parts) == nil && ledger.HashOf(parts.Plan) == e.Origin.Digest
}

// walk is a verification under way.
type walk struct {
	Verifier
	ledger *ledger.Ledger
	fold   *freshFold
	stubs  stubCheck
	report Report
	// before is the head before the report's.
	before ledger.Head
	time   time.Time
	tree   merkle.Edge
	// subtrees is room for the tree to work in.
	subtrees []tlog.Hash
	// filtered is set from the first gap in what may be a filtered export.
	filtered *selection
}

func (w *walk) step(e decoded, next *decoded) error {
	if good := w.report.Good; w.mayBeFiltered && w.filtered == nil && e.Event != nil && e.Seq > good.Seq+1 {
		w.filtered = &selection{missing: good.Seq + 1, last: good}
	}
	if w.filtered != nil {
		return w.filtered.add(e)
	}
	if err := w.judge(e, next); err != nil {
		return err
	}
	if err := w.stubs.see(e.Entry); err != nil {
		return err
	}
	if err := w.ledger.Evolve(e.Entry); err != nil {
		return err
	}
	w.before, w.report.Good, w.time = w.report.Good, e.Head(), e.Time
	if e.Plan != nil {
		w.report.Plans++
	}
	if e.Erased != nil && w.report.FirstStub == 0 {
		w.report.FirstStub = e.Seq
	}
	reached := w.Projections != nil && w.Projections.Summary.Head.Seq == e.Seq
	if reached || w.ledger.Unfolded() >= pageEvents {
		fold := w.ledger.Fold()
		if err := w.fold.Save(fold); err != nil {
			return err
		}
		w.ledger.Forget(fold)
		if w.Progress != nil {
			w.Progress(e.Seq)
		}
	}
	if reached && !bytes.Equal(ledger.MustJSON(w.fold.contents), ledger.MustJSON(w.Projections.Contents)) {
		return ledger.Errorf(ledger.LedgerDamaged, "the events are sound up to %d, but the query database does not match them", e.Seq).
			WithHint("Stop the ledger's host, and delete only its projections folder. The next start rebuilds it from the events.")
	}
	if w.Each != nil {
		return w.Each(e.Entry)
	}
	return nil
}

// judge checks all but the rules of a plan's life.
func (w *walk) judge(e decoded, next *decoded) error {
	head := w.report.Good
	seq := head.Seq + 1
	followed := next != nil && next.Event != nil && next.Seq == seq+1
	switch {
	case followed && next.Prev != e.Hash && (e.fault != nil || e.Follows(head) != nil):
		return ledger.Damaged("event %d was altered: event %d does not carry its hash", seq, seq+1)
	case e.Event == nil:
		return at(seq, e.fault)
	case e.Seq == seq && e.Prev != head.Hash:
		w.report.Good = w.before
		if next == nil || seq == 1 {
			return ledger.Damaged("event %d or %d was altered: the second does not carry the hash of the first", head.Seq, seq)
		}
		return e.Follows(head)
	case e.Seq != seq:
		return e.Follows(head)
	case e.fault != nil:
		return at(seq, e.fault)
	case e.Time.Before(w.time):
		return ledger.Damaged("event %d is dated before event %d", seq, head.Seq)
	}
	w.subtrees = w.tree.Add(e.Head(), w.subtrees[:0])
	for _, c := range w.Checkpoints {
		switch {
		case c.Seq != seq:
		case c.Hash != e.Hash:
			return ledger.Damaged("event %d is not the one that %s recorded: it, or the history before it, was rewritten", seq, c.From)
		case c.Root != "" && c.Root != w.tree.Root().String():
			return ledger.Damaged("the first %d events do not have the root that %s recorded: one was rewritten", seq, c.From)
		}
	}
	return nil
}

// at puts a position before an error's message.
func at(seq uint64, err error) error {
	failure, _ := errors.AsType[*ledger.Error](err)
	if failure != nil && failure.Code == ledger.LedgerDamaged {
		failure.Message = fmt.Sprintf("event %d is corrupt: %s", seq, failure.Message)
	}
	return err
}

func (w *walk) end() error {
	if w.filtered != nil {
		return w.filtered.refusal()
	}
	last := w.report.Good.Seq
	for _, c := range w.Checkpoints {
		if c.Seq > last {
			return ledger.Damaged("event %d is missing: the history ends at event %d, but %s had reached event %d", last+1, last, c.From, c.Seq)
		}
	}
	if err := w.stubs.end(); err != nil {
		return err
	}
	if w.finish != nil {
		return w.finish(w.ledger)
	}
	return nil
}
