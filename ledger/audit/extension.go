package audit

import (
	"context"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// Prover is a ledger's Merkle tree.
type Prover interface {
	SignedHead(ctx context.Context) (ledger.TreeHead, error)
	// ProveEvents proves that each of some positions is in the tree of the first size events.
	ProveEvents(ctx context.Context, size uint64, positions []uint64) ([]tlog.RecordProof, error)
	// ProveTree proves that the tree of the first size events extends an earlier one.
	ProveTree(ctx context.Context, size, earlier uint64) (tlog.TreeProof, error)
	// Erasures gives every erasure event, and ProveStubs proves that the one at a position covers some stubs.
	Erasures(ctx context.Context, each func(data []byte) error) error
	ProveStubs(ctx context.Context, erasure uint64, stubs []uint64) ([]merkle.StubProof, error)
}

// SignedCheckpoint is a signed head, with the proofs that it extends some earlier checkpoints.
type SignedCheckpoint struct {
	ledger.TreeHead
	Extends []Extension `json:"extends,omitempty"`
}

// Extension proves that a tree extends the checkpoint at an earlier position.
type Extension struct {
	Seq uint64 `json:"seq"`
	// Tree is the consistency proof from the earlier root.
	Tree tlog.TreeProof `json:"tree,omitempty"`
	// Event is the inclusion proof of the event at that position. A checkpoint with no root can use only this.
	Event tlog.RecordProof `json:"event,omitempty"`
}

// NewCheckpoint has a ledger sign its head. It fails unless that extends each of the earlier checkpoints.
func NewCheckpoint(ctx context.Context, tree Prover, earlier []Checkpoint) (s SignedCheckpoint, err error) {
	if s.TreeHead, err = tree.SignedHead(ctx); err != nil {
		return s, err
	}
	for _, c := range earlier {
		if c.Seq > s.Seq {
			return s, notExtended("the ledger ends at event %d, but %s had reached event %d", s.Seq, c.From, c.Seq)
		}
		if c.Seq == 0 {
			continue
		}
		proof := Extension{Seq: c.Seq}
		if proof.Tree, err = tree.ProveTree(ctx, s.Seq, c.Seq); err != nil {
			return s, err
		}
		events, err := tree.ProveEvents(ctx, s.Seq, []uint64{c.Seq})
		if err != nil {
			return s, err
		}
		proof.Event = slices.Concat(events...)
		s.Extends = append(s.Extends, proof)
		if err := s.extends(c); err != nil {
			return s, err
		}
	}
	return s, nil
}

// extends checks that the earlier checkpoint's history is the start of this one's.
func (s SignedCheckpoint) extends(c Checkpoint) error {
	var holds bool
	at := slices.IndexFunc(s.Extends, func(e Extension) bool { return e.Seq == c.Seq })
	switch {
	case c.Seq == 0:
		return nil
	case c.Seq > s.Seq:
		return ledger.Errorf(ledger.InputInvalid, "%s is at event %d, so a tree of %d events cannot extend it", c.From, c.Seq, s.Seq).
			WithHint("Give a checkpoint from before this file was made, or ask for a new file.")
	case c.Seq == s.Seq:
		holds = c.Hash == s.Hash && (c.Root == "" || c.Root == s.Root)
	case at < 0:
		return ledger.Errorf(ledger.InputInvalid, "the file has no proof that it extends %s at event %d", c.From, c.Seq).
			WithNext(hint.AskForExtension)
	default:
		holds = s.includes(c.Head, s.Extends[at].Event) && (c.Root == "" ||
			tlog.CheckTree(s.Extends[at].Tree, int64(s.Seq), rootOf(s.Root), int64(c.Seq), rootOf(c.Root)) == nil)
	}
	if !holds {
		return notExtended("the tree of %d events does not extend %s at event %d", s.Seq, c.From, c.Seq)
	}
	return nil
}

// includes reports whether a proof puts an event at its position in the tree.
func (s SignedCheckpoint) includes(event ledger.Head, proof tlog.RecordProof) bool {
	return tlog.CheckRecord(proof, int64(s.Seq), rootOf(s.Root), int64(event.Seq)-1, merkle.Leaf(event.Hash)) == nil
}

func rootOf(text string) tlog.Hash {
	root, _ := tlog.ParseHash(text) // A malformed root is zero, which no proof leads to.
	return root
}

func notExtended(format string, args ...any) error {
	return ledger.Errorf(ledger.LedgerDamaged, format, args...).
		WithHint("That checkpoint is another ledger's, or the history was rewritten, or restored from a backup older than it.")
}
