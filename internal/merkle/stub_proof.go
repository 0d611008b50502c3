package merkle

import (
	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/ledger"
)

// StubProof puts a stub's own bytes in a tree. It is worth something only if an erasure event has that root.
type StubProof struct {
	Index int64            `json:"index"`
	Size  int64            `json:"size"`
	Root  string           `json:"root"`
	Proof tlog.RecordProof `json:"proof"`
}

// Holds reports whether the proof leads from a stub to the root.
func (p *StubProof) Holds(stub []byte) bool {
	if p == nil {
		return false
	}
	root, err := tlog.ParseHash(p.Root)
	return err == nil && p.Size <= MaxLeaves && tlog.CheckRecord(p.Proof, p.Size, root, p.Index, Leaf(ledger.HashOf(stub))) == nil
}
