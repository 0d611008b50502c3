package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/solo"
)

// stubCheck holds each stub to the erasure event that covers it. The chain cannot: it has only the
// hash that a stub claims. The zero value is ready to use.
type stubCheck struct {
	// uncovered has the stubs whose erasure event is still to come, by the erasure's id.
	uncovered map[ledger.ID]*merkle.Stubs
}

// see takes each event of a whole history, in order.
func (c *stubCheck) see(e ledger.Entry) error {
	switch {
	case e.Erased != nil:
		if c.uncovered == nil {
			c.uncovered = map[ledger.ID]*merkle.Stubs{}
		}
		if c.uncovered[e.Erased.By] == nil {
			c.uncovered[e.Erased.By] = new(merkle.Stubs)
		}
		c.uncovered[e.Erased.By].Add(e)
	case e.Type == ledger.ErasedEvent && e.Erasure != nil:
		stubs := c.uncovered[e.Erasure.ID]
		delete(c.uncovered, e.Erasure.ID)
		// With no stubs, the erasure is recorded and not yet carried out. The chain covers the whole events.
		if stubs != nil && !stubs.Match(e.Erasure) {
			return ledger.Damaged("a stub was altered, added or taken away: the %d from event %d on are not the %d that erasure event %d covers",
				stubs.Events.Count(), stubs.Events[0][0], e.Erasure.Events.Count(), e.Seq)
		}
	}
	return nil
}

// end is called after the last event.
func (c *stubCheck) end() error {
	if ids := c.lost(); len(ids) > 0 {
		return ledger.Damaged("event %d is a stub, and no erasure event covers it", c.uncovered[ids[0]].Events[0][0])
	}
	return nil
}

// lost lists the erasures that stubs name and no event records, in the order of their first stubs.
func (c *stubCheck) lost() []ledger.ID {
	return slices.SortedFunc(maps.Keys(c.uncovered), func(a, b ledger.ID) int {
		return cmp.Compare(c.uncovered[a].Events[0][0], c.uncovered[b].Events[0][0])
	})
}

// SoundStart gives the first n events of a damaged history, and then an erasure event for any stubs whose
// own lay beyond the damage. Without one, a salvage would lose every event from the first stub on.
func (s Source) SoundStart(n uint64) Source {
	return func(ctx context.Context, each func([]byte) error) error {
		var stubs stubCheck
		var last ledger.Entry
		err := s.Prefix(n)(ctx, func(data []byte) (err error) {
			if last, err = decodeUntrusted(data); err != nil {
				return err
			}
			return cmp.Or(stubs.see(last), each(data))
		})
		for _, id := range stubs.lost() {
			if err != nil {
				break
			}
			tally := stubs.uncovered[id]
			last, err = ledger.Chain(last.Head(), &ledger.Event{
				Type: ledger.ErasedEvent, Actor: solo.UserName(), Time: last.Time,
				Note:    "a salvage found these stubs with no erasure event, so nothing shows who made them, or that they are unchanged",
				Erasure: &ledger.Erasure{ID: id, Plans: tally.Plans, Events: tally.Events, Stubs: tally.Root()},
			})
			if err == nil {
				err = each(last.Data)
			}
		}
		return err
	}
}
