package audit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// headerBytes is how far into a file its first line is looked for.
const headerBytes = 1 << 20

// VerifyFile checks a backup, an export, an evidence file or a signed checkpoint, whichever the file is.
// For the last two it gives the evidence, and no report.
func (v Verifier) VerifyFile(ctx context.Context, file io.Reader) (Report, *Evidence, error) {
	buffered := bufio.NewReaderSize(file, headerBytes)
	start, _ := buffered.Peek(headerBytes) // A later read gives the error again.
	// A terminal is shown a checkpoint's JSON on several lines.
	var oneLine bytes.Buffer
	if len(start) < headerBytes && json.Compact(&oneLine, start) == nil {
		if _, ok := headerIn(ctx, oneLine.Bytes()); ok {
			start, buffered = oneLine.Bytes(), bufio.NewReader(&oneLine)
		}
	}
	if header, ok := headerIn(ctx, start); ok {
		evidence, err := v.verifyEvidence(ctx, header, FromFile(buffered))
		return Report{}, evidence, err
	}
	v.mayBeFiltered = !bytes.HasPrefix(start, []byte("\x1f\x8b"))
	report, err := v.Verify(ctx, FromFile(buffered))
	return report, nil, err
}

func headerIn(ctx context.Context, start []byte) (evidenceHeader, bool) {
	var first struct {
		evidenceHeader
		Checkpoint string `json:"checkpoint"`
		Type       string `json:"type"`
	}
	err := FromFile(bytes.NewReader(start)).Prefix(1)(ctx, func(line []byte) error { return ledger.Unmarshal(line, &first) })
	return first.evidenceHeader, err == nil && first.Type == "" && (first.Format != 0 || first.Checkpoint != "")
}

// selection is the rest of an export from its first gap. A filter leaves gaps, but it keeps the order, and the
// links between the events that are still neighbours.
type selection struct {
	missing uint64
	last    ledger.Head
}

func (s *selection) add(e decoded) error {
	switch {
	case e.fault != nil:
		return ledger.Damaged("the event after event %d is corrupt: %s", s.last.Seq, ledger.AsError(e.fault).Message)
	case e.Seq <= s.last.Seq:
		return ledger.Damaged("event %d is repeated or out of order: it follows event %d", e.Seq, s.last.Seq)
	case e.Seq == s.last.Seq+1 && e.Prev != s.last.Hash:
		return e.Follows(s.last)
	}
	s.last = e.Head()
	return nil
}

func (s *selection) refusal() error {
	return ledger.Errorf(ledger.InputInvalid, "the file is a filtered export with no proof, so it cannot be verified: "+
		"it leaves out event %d", s.missing).
		WithNext(hint.AskForProof)
}
