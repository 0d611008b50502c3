package audit

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// An evidence file is JSON Lines: a header, then each event's exact bytes with a line for its proof, then a count.
const evidenceFormat = 1

// evidenceHeader is also how a checkpoint's file reads, which has no format and no more lines.
type evidenceHeader struct {
	Format int `json:"evidence"`
	SignedCheckpoint
}

type evidenceProof struct {
	Proof tlog.RecordProof `json:"proof"`
	// Stub is needed beside Proof, which covers only the hash that a stub kept.
	Stub *merkle.StubProof `json:"stub,omitempty"`
}

// evidenceEnd shows a file that was cut by accident. Nobody signs it.
type evidenceEnd struct {
	Events uint64 `json:"end"`
}

// WriteEvidence writes some events of a checkpoint's tree, each with its proof, and counts them.
// It adds the erasure event of each stub.
func WriteEvidence(ctx context.Context, to io.Writer, tree Prover, head SignedCheckpoint, events Source) (uint64, error) {
	w := evidenceWriter{to: bufio.NewWriterSize(to, 1<<16), tree: tree, head: head, owed: map[uint64]ledger.Entry{}}
	err := writeLine(w.to, ledger.MustJSON(evidenceHeader{evidenceFormat, head}))
	if err == nil {
		err = events(ctx, func(data []byte) error { return w.add(ctx, data) })
	}
	if err == nil {
		w.holdErasuresUpTo(math.MaxUint64)
		err = w.flush(ctx)
	}
	if err != nil {
		return w.count, err
	}
	return w.count, errors.Join(writeLine(w.to, ledger.MustJSON(evidenceEnd{w.count})), w.to.Flush())
}

// evidenceWriter holds events back, to ask for many proofs at once.
type evidenceWriter struct {
	to    *bufio.Writer
	tree  Prover
	head  SignedCheckpoint
	held  []ledger.Entry
	bytes int
	count uint64
	// erasures are read at the first stub. Those that stubs need are owed, by position, until their turn.
	erasures map[ledger.ID]ledger.Entry
	owed     map[uint64]ledger.Entry
}

func (w *evidenceWriter) add(ctx context.Context, data []byte) error {
	e, err := ledger.Decode(data)
	if err != nil {
		return err
	}
	if e.Erased != nil {
		if err := w.owe(ctx, e.Erased.By); err != nil {
			return err
		}
	}
	delete(w.owed, e.Seq)
	w.holdErasuresUpTo(e.Seq)
	w.held, w.bytes = append(w.held, e), w.bytes+len(data)
	if len(w.held) < batchEvents && w.bytes < 1<<20 {
		return nil
	}
	return w.flush(ctx)
}

func (w *evidenceWriter) owe(ctx context.Context, erasure ledger.ID) error {
	if w.erasures == nil {
		w.erasures = map[ledger.ID]ledger.Entry{}
		err := w.tree.Erasures(ctx, func(data []byte) error {
			e, err := ledger.Decode(data)
			if err == nil && e.Erasure != nil && e.Seq <= w.head.Seq {
				w.erasures[e.Erasure.ID] = e
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	e, found := w.erasures[erasure]
	if !found {
		return ledger.Errorf(ledger.LedgerUnavailable, "events were erased while the evidence was being written").WithHint("Export it again.")
	}
	w.owed[e.Seq] = e
	return nil
}

func (w *evidenceWriter) holdErasuresUpTo(last uint64) {
	for _, seq := range slices.Sorted(maps.Keys(w.owed)) {
		if seq <= last {
			w.held = append(w.held, w.owed[seq])
			delete(w.owed, seq)
		}
	}
}

// proveStubs gives the proofs of the held stubs, by position.
func (w *evidenceWriter) proveStubs(ctx context.Context) (map[uint64]*merkle.StubProof, error) {
	byErasure, proved := map[uint64][]uint64{}, map[uint64]*merkle.StubProof{}
	for _, e := range w.held {
		if e.Erased != nil {
			erasure := w.erasures[e.Erased.By].Seq
			byErasure[erasure] = append(byErasure[erasure], e.Seq)
		}
	}
	for erasure, stubs := range byErasure {
		proofs, err := w.tree.ProveStubs(ctx, erasure, stubs)
		if err != nil {
			return nil, err
		}
		for i := range min(len(stubs), len(proofs)) {
			proved[stubs[i]] = &proofs[i]
		}
	}
	return proved, nil
}

func (w *evidenceWriter) flush(ctx context.Context) error {
	positions := make([]uint64, len(w.held))
	for i, e := range w.held {
		positions[i] = e.Seq
	}
	proofs, err := w.tree.ProveEvents(ctx, w.head.Seq, positions)
	if err != nil {
		return err
	}
	stubs, err := w.proveStubs(ctx)
	if err != nil {
		return err
	}
	for i, e := range w.held {
		if i >= len(proofs) || !w.head.includes(e.Head(), proofs[i]) || e.Erased != nil && !stubs[e.Seq].Holds(e.Data) {
			return ledger.Damaged("the host's proof of event %d does not lead to the root that it signed", e.Seq)
		}
		proof := ledger.MustJSON(evidenceProof{proofs[i], stubs[e.Seq]})
		if err := errors.Join(writeLine(w.to, e.Data), writeLine(w.to, proof)); err != nil {
			return err
		}
		w.count++
	}
	w.held, w.bytes = w.held[:0], 0
	return nil
}
