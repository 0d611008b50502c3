package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// Evidence is what an evidence file, or a checkpoint's file, was found to hold.
type Evidence struct {
	// Head is what the events are proved against. Its signature holds, whoever the signer is.
	Head   ledger.TreeHead
	Events uint64
	Plans  int
	// Erased counts the stubs among the events.
	Erased uint64
}

// evidenceCheck reads an evidence file, a line at a time.
type evidenceCheck struct {
	Evidence
	header evidenceHeader
	lines  int
	// held waits for its proof, and last is the position of the event before it.
	held  *ledger.Entry
	last  uint64
	ended bool
	// uncovered has the roots that stubs lead to and no erasure event has had yet, each with a stub's position.
	uncovered map[string]uint64
}

// verifyEvidence checks the lines of a file whose first is the header.
func (v Verifier) verifyEvidence(ctx context.Context, header evidenceHeader, lines Source) (*Evidence, error) {
	if header.Format > evidenceFormat {
		return nil, ledger.Errorf(ledger.InputInvalid, "the evidence has format %d, and this program reads up to %d",
			header.Format, evidenceFormat).WithHint("Upgrade planledger.")
	}
	if header.Format == 0 && header.Signer == "" {
		return nil, ledger.Errorf(ledger.InputInvalid, "the file is a checkpoint with no signature, which proves nothing alone").
			WithNext(hint.UseAsCheckpoint)
	}
	if signed, err := CheckpointOf(header.TreeHead, ""); err != nil || signed.Signer == "" {
		return nil, ledger.Damaged("the checkpoint was altered: its signature does not hold")
	}
	for _, c := range v.Checkpoints {
		if err := header.extends(c); err != nil {
			return nil, err
		}
	}
	check := evidenceCheck{Evidence: Evidence{Head: header.TreeHead}, header: header, ended: header.Format == 0}
	check.uncovered = map[string]uint64{}
	if err := lines(ctx, check.take); err != nil {
		return nil, err
	}
	if !check.ended {
		return nil, ledger.Damaged("the evidence is cut short after %d events", check.Events)
	}
	if stubs := slices.Collect(maps.Values(check.uncovered)); len(stubs) > 0 {
		return nil, ledger.Damaged("event %d is a stub, and no erasure event in the file covers it", slices.Min(stubs))
	}
	return &check.Evidence, nil
}

func (c *evidenceCheck) take(line []byte) error {
	switch c.lines++; {
	case c.lines == 1:
		return nil
	case c.ended:
		return ledger.Damaged("line %d comes after the end", c.lines)
	case c.held != nil:
		e := *c.held
		c.held = nil
		return c.prove(e, line)
	}
	e, err := decodeUntrusted(line)
	if ledger.CodeOf(err) == ledger.LedgerDamaged {
		return ledger.Damaged("line %d is not valid JSON, or not an event", c.lines)
	} else if err != nil {
		return err
	}
	if e.Seq > 0 {
		c.held = &e
		return nil
	}
	var end struct {
		Events *uint64 `json:"end"`
	}
	if ledger.Unmarshal(line, &end) != nil || end.Events == nil {
		return ledger.Damaged("line %d is not an event", c.lines)
	}
	if c.ended = true; *end.Events != c.Events {
		return ledger.Damaged("the evidence was written with %d events, and now has %d", *end.Events, c.Events)
	}
	return nil
}

func (c *evidenceCheck) prove(e ledger.Entry, line []byte) error {
	var p evidenceProof
	if e.Seq <= c.last {
		return ledger.Damaged("event %d is repeated or out of order: it follows event %d", e.Seq, c.last)
	}
	if ledger.Unmarshal(line, &p) != nil || !c.header.includes(e.Head(), p.Proof) {
		return ledger.Damaged("event %d was altered or invented: no proof leads from it to the signed root", e.Seq)
	}
	switch {
	case e.Erased != nil && !p.Stub.Holds(e.Data):
		return ledger.Damaged("the stub of event %d was altered or invented: no proof leads from it to an erasure", e.Seq)
	case e.Erased != nil:
		c.uncovered[p.Stub.Root] = e.Seq
		c.Erased++
	case e.Erasure != nil:
		delete(c.uncovered, e.Erasure.Stubs)
	}
	c.last = e.Seq
	c.Events++
	if e.Type == ledger.PlanCreatedEvent {
		c.Plans++
	}
	return nil
}
