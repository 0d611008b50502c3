package projections

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// stubTree is the tree over the stubs of one erasure that have been folded so far. Its upper levels are stored as
// those of the ledger's tree are, so that a proof of one stub does not read the others.
type stubTree struct {
	Size uint64      `json:"size"`
	Edge merkle.Edge `json:"edge"`
}

func putStubTrees(l *loadedStore, fold ledger.Fold, c *change) error {
	// The store keeps its own trees until the commit.
	trees := map[ledger.ID]stubTree{}
	maps.Copy(trees, c.StubTrees)
	c.StubTrees = trees
	for _, e := range fold.Entries {
		if e.Erasure != nil {
			delete(trees, e.Erasure.ID)
		}
		if e.Erased == nil {
			continue
		}
		t := stubTree{trees[e.Erased.By].Size + 1, slices.Clone(trees[e.Erased.By].Edge)}
		completed := t.Edge.Add(ledger.Head{Seq: t.Size, Hash: ledger.HashOf(e.Data)}, nil)
		trees[e.Erased.By] = t
		if len(completed) > storedLevel {
			c.StubRows++
			if err := l.db.put(stubTrees, e.Seq, subtreesRow(completed)); err != nil {
				return err
			}
		}
	}
	return nil
}

// stubsQuery gives the positions of an erasure event, and of some of its stubs.
type stubsQuery struct {
	Erasure uint64   `json:"erasure"`
	Stubs   []uint64 `json:"stubs"`
}

// ProveStubs proves that the erasure event at a position covers each of the stubs at some others.
func (c Client) ProveStubs(ctx context.Context, erasure uint64, stubs []uint64) (proofs []merkle.StubProof, err error) {
	for part := range slices.Chunk(stubs, MaxProofs) {
		reply, err := ask[[]merkle.StubProof](ctx, c, stubsKind, stubsQuery{erasure, part})
		if err != nil {
			return nil, err
		}
		proofs = append(proofs, reply...)
	}
	return proofs, nil
}

// Erasures calls each with every erasure event.
func (c Client) Erasures(ctx context.Context, each func(data []byte) error) error {
	return c.Events(LogQuery{Types: []ledger.EventType{ledger.ErasedEvent}})(ctx, each)
}

func (l *loadedStore) stubProofs(q stubsQuery) (proofs []merkle.StubProof, err error) {
	refusal := ledger.Errorf(ledger.InputInvalid, "a proof is for at most %d stubs of one finished erasure", MaxProofs)
	if len(q.Stubs) > MaxProofs || !l.all().has(q.Erasure) {
		return nil, refusal
	}
	events := l.events()
	cover, err := events.event(q.Erasure)
	if err != nil {
		return nil, err
	} else if cover.Erasure == nil {
		return nil, refusal
	}
	ranks := newRanks(cover.Erasure.Events)
	hashes := &treeReader{events: events, known: map[int64]tlog.Hash{}, table: stubTrees, position: ranks.position, hash: ledger.HashOf}
	for _, seq := range q.Stubs {
		if !cover.Erasure.Events.Has(seq) {
			return nil, refusal
		}
		if stub, err := events.event(seq); err != nil {
			return nil, err
		} else if stub.Erased == nil || stub.Erased.By != cover.Erasure.ID {
			return nil, refusal
		}
		p := merkle.StubProof{Index: int64(ranks.of(seq) - 1), Size: int64(ranks.count()), Root: cover.Erasure.Stubs}
		if p.Proof, err = tlog.ProveRecord(p.Size, p.Index, hashes); err != nil {
			return nil, err
		}
		proofs = append(proofs, p)
	}
	return proofs, nil
}

// ranks numbers the positions of some runs, from 1. For each run it has the last position, and that one's rank.
type ranks struct{ lastPosition, lastRank []uint64 }

func newRanks(runs ledger.Spans) (r ranks) {
	var count uint64
	for _, run := range runs {
		count += run[1] - run[0] + 1
		r.lastPosition, r.lastRank = append(r.lastPosition, run[1]), append(r.lastRank, count)
	}
	return r
}

func (r ranks) count() uint64 { return r.lastRank[len(r.lastRank)-1] }

func (r ranks) of(position uint64) uint64 {
	run, _ := slices.BinarySearch(r.lastPosition, position)
	return r.lastRank[run] - (r.lastPosition[run] - position)
}

func (r ranks) position(rank uint64) uint64 {
	run, _ := slices.BinarySearch(r.lastRank, rank)
	return r.lastPosition[run] - (r.lastRank[run] - rank)
}
