package projections

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// The table subtrees has the Merkle tree's hashes from storedLevel up: a row for every 16th position, with the
// roots of the subtrees that end there. A proof works out the levels below from at most 16 events, so the tree
// takes about 5 bytes an event, where all of it would take 64.
const (
	storedLevel = 4
	// MaxProofs bounds the positions in one [ProofQuery].
	MaxProofs = 256
)

// ProofQuery asks for proofs in the tree of the first Size events.
type ProofQuery struct {
	Size uint64 `json:"size"`
	// Events are positions to prove in the tree, and Trees the sizes of earlier trees that it extends.
	Events []uint64 `json:"events,omitempty"`
	Trees  []uint64 `json:"trees,omitempty"`
}

// Proofs answers a [ProofQuery], in its order.
type Proofs struct {
	Events []tlog.RecordProof `json:"events"`
	Trees  []tlog.TreeProof   `json:"trees"`
}

// TreeHead gives the head and the root of the tree, with no signature.
func (c Client) TreeHead(ctx context.Context) (ledger.TreeHead, error) {
	return ask[ledger.TreeHead](ctx, c, merkle.HeadQuery, struct{}{})
}

// SignedHead gives the head and the root of the tree, signed by the host.
func (c Client) SignedHead(ctx context.Context) (ledger.TreeHead, error) {
	return ask[ledger.TreeHead](ctx, c, merkle.SignedHeadQuery, struct{}{})
}

// ProveEvents proves that each of some positions is in the tree of the first size events.
func (c Client) ProveEvents(ctx context.Context, size uint64, positions []uint64) (proofs []tlog.RecordProof, err error) {
	for part := range slices.Chunk(positions, MaxProofs) {
		reply, err := ask[Proofs](ctx, c, proofKind, ProofQuery{Size: size, Events: part})
		if err != nil {
			return nil, err
		}
		proofs = append(proofs, reply.Events...)
	}
	return proofs, nil
}

// ProveTree proves that the tree of the first size events extends an earlier one.
func (c Client) ProveTree(ctx context.Context, size, earlier uint64) (tlog.TreeProof, error) {
	reply, err := ask[Proofs](ctx, c, proofKind, ProofQuery{Size: size, Trees: []uint64{earlier}})
	return slices.Concat(reply.Trees...), err
}

func putSubtrees(l *loadedStore, fold ledger.Fold, c *change) error {
	// The store keeps its own edge until the commit.
	c.Tree = slices.Clone(c.Tree)
	var completed []tlog.Hash
	for _, e := range fold.Entries {
		if completed = c.Tree.Add(e.Head(), completed[:0]); len(completed) > storedLevel {
			if err := l.db.put(subtrees, e.Seq, subtreesRow(completed)); err != nil {
				return err
			}
		}
	}
	return nil
}

func subtreesRow(completed []tlog.Hash) (row []byte) {
	for _, hash := range completed[storedLevel:] {
		row = append(row, hash[:]...)
	}
	return row
}

func (l *loadedStore) treeHead() ledger.TreeHead {
	return ledger.TreeHead{Head: l.Summary.Head, Root: l.Tree.Root().String()}
}

func (l *loadedStore) proofs(q ProofQuery) (p Proofs, err error) {
	positions := slices.Concat(q.Events, q.Trees)
	outside := func(seq uint64) bool { return !span{1, q.Size}.has(seq) }
	if q.Size > l.Summary.Head.Seq || len(positions) > MaxProofs || slices.ContainsFunc(positions, outside) {
		return p, ledger.Errorf(ledger.InputInvalid, "a proof is for at most %d positions, in a tree of at most %d events",
			MaxProofs, l.Summary.Head.Seq)
	}
	hashes := &treeReader{
		events: l.events(), known: map[int64]tlog.Hash{},
		table: subtrees, position: func(n uint64) uint64 { return n }, hash: ledger.EventHash,
	}
	p = Proofs{make([]tlog.RecordProof, len(q.Events)), make([]tlog.TreeProof, len(q.Trees))}
	for i, seq := range q.Events {
		if p.Events[i], err = tlog.ProveRecord(int64(q.Size), int64(seq-1), hashes); err != nil {
			return p, err
		}
	}
	for i, size := range q.Trees {
		if p.Trees[i], err = tlog.ProveTree(int64(q.Size), int64(size), hashes); err != nil {
			return p, err
		}
	}
	return p, nil
}

// treeReader reads a tree for one query, whose proofs share most of their hashes.
type treeReader struct {
	events *eventReader
	known  map[int64]tlog.Hash
	// table has the tree's upper levels. Its nth leaf, from 1, is made from the hash of the event at position(n).
	table    table
	position func(n uint64) uint64
	hash     func(event []byte) ledger.Hash
}

// ReadHashes makes it a [tlog.HashReader].
func (r *treeReader) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hash, ok := r.known[index]
		if !ok {
			var err error
			if hash, err = r.subtree(tlog.SplitStoredHashIndex(index)); err != nil {
				return nil, err
			}
			r.known[index] = hash
		}
		hashes[i] = hash
	}
	return hashes, nil
}

// subtree gives the root of the nth subtree of a level, from 0.
func (r *treeReader) subtree(level int, n int64) (none tlog.Hash, err error) {
	last := r.position(uint64(n+1) << level)
	switch {
	case level >= storedLevel:
		row, err := r.events.db.get(r.table, last)
		if err != nil {
			return none, err
		}
		at := (level - storedLevel) * tlog.HashSize
		if len(row) < at+tlog.HashSize {
			return none, fmt.Errorf("row %d of %s is too short", last, r.table)
		}
		return tlog.Hash(row[at:]), nil
	case level > 0:
		halves, err := r.ReadHashes([]int64{tlog.StoredHashIndex(level-1, 2*n), tlog.StoredHashIndex(level-1, 2*n+1)})
		if err != nil {
			return none, err
		}
		return tlog.NodeHash(halves[0], halves[1]), nil
	}
	data, err := r.events.data(last)
	return merkle.Leaf(r.hash(data)), err
}
