package audit

import (
	"bufio"
	"context"
	"errors"
	"io"

	"golang.org/x/mod/sumdb/tlog"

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
}

// evidenceEnd shows a file that was cut by accident. Nobody signs it.
type evidenceEnd struct {
	Events uint64 `json:"end"`
}

// WriteEvidence writes some events of a checkpoint's tree, each with its proof, and counts them.
func WriteEvidence(ctx context.Context, to io.Writer, tree Prover, head SignedCheckpoint, events Source) (uint64, error) {
	w := evidenceWriter{to: bufio.NewWriterSize(to, 1<<16), tree: tree, head: head}
	err := writeLine(w.to, ledger.MustJSON(evidenceHeader{evidenceFormat, head}))
	if err == nil {
		err = events(ctx, func(data []byte) error { return w.add(ctx, data) })
	}
	if err == nil {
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
}

func (w *evidenceWriter) add(ctx context.Context, data []byte) error {
	e, err := ledger.Decode(data)
	if err != nil {
		return err
	}
	w.held, w.bytes = append(w.held, e), w.bytes+len(data)
	if len(w.held) < batchEvents && w.bytes < 1<<20 {
		return nil
	}
	return w.flush(ctx)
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
	for i, e := range w.held {
		if i >= len(proofs) || !w.head.includes(e.Head(), proofs[i]) {
			return ledger.Damaged("the host's proof of event %d does not lead to the root that it signed", e.Seq)
		}
		if err := errors.Join(writeLine(w.to, e.Data), writeLine(w.to, ledger.MustJSON(evidenceProof{proofs[i]}))); err != nil {
			return err
		}
		w.count++
	}
	w.held, w.bytes = w.held[:0], 0
	return nil
}
