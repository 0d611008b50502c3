package merkle

import (
	"slices"

	"github.com/planledger/planledger/ledger"
)

// Stubs is the tree over one erasure's stubs, in order. Its leaves are made from the hashes of the stubs'
// own bytes, which the ledger's tree does not cover. The zero value is ready to use.
type Stubs struct {
	Events ledger.Spans
	Plans  int
	count  uint64
	edge   Edge
}

// Add counts the next stub.
func (s *Stubs) Add(stub ledger.Entry) {
	s.count++
	s.edge.Add(ledger.Head{Seq: s.count, Hash: ledger.HashOf(stub.Data)}, nil)
	if s.Events = s.Events.With(stub.Seq); stub.Type == ledger.PlanCreatedEvent {
		s.Plans++
	}
}

// Root is what [ledger.Erasure.Stubs] must be.
func (s *Stubs) Root() string { return s.edge.Root().String() }

// Match reports whether the stubs are exactly those that an erasure covers.
func (s *Stubs) Match(e *ledger.Erasure) bool {
	return s.Root() == e.Stubs && slices.Equal(s.Events, e.Events)
}
