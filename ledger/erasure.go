package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// erasureFormat is the format of stubs and erasure events.
const erasureFormat = 2

// MaxErasureSpans keeps an erasure event well within the size of a message.
const MaxErasureSpans = 200_000

// Erasure says which events are replaced by stubs. It is recorded before any of them is, so that
// whoever opens the ledger can finish the work.
type Erasure struct {
	ID ID `json:"id"`
	// Chosen says how the plans were chosen, as in "by text". It never holds that text.
	Chosen string `json:"chosen,omitempty"`
	Plans  int    `json:"plans"`
	Events Spans  `json:"events"`
	// Stubs is the root of a Merkle tree over the stubs' bytes, so that one can be proved without the rest.
	Stubs string `json:"stubs"`
}

// Spans is a set of positions, as the first and last of each run, in order.
type Spans [][2]uint64

// With adds a position that is after all the others.
func (s Spans) With(seq uint64) Spans {
	if n := len(s); n > 0 && s[n-1][1]+1 == seq {
		s[n-1][1] = seq
		return s
	}
	return append(s, [2]uint64{seq, seq})
}

// Has reports whether a position is in the set.
func (s Spans) Has(seq uint64) bool {
	i, _ := slices.BinarySearchFunc(s, seq, func(span [2]uint64, seq uint64) int { return cmp.Compare(span[1], seq) })
	return i < len(s) && s[i][0] <= seq
}

// Count is the number of positions.
func (s Spans) Count() (n uint64) {
	for _, span := range s {
		n += span[1] - span[0] + 1
	}
	return n
}

// within reports whether the runs are in order, with gaps between them, from position 1 to last.
func (s Spans) within(last uint64) bool {
	next := uint64(1)
	for _, span := range s {
		if span[0] < next || span[1] < span[0] || span[1] > last {
			return false
		}
		next = span[1] + 2
	}
	return len(s) > 0
}

// Erase asks for events to be replaced by stubs. The client chooses them, so the text that it looked
// for reaches no other process.
type Erase struct {
	Events Spans  `json:"events"`
	Chosen string `json:"chosen"`
	Reason string `json:"reason"`
	// Through is the last position that the client had read when it chose.
	Through uint64 `json:"through"`
}

// MayErase refuses a caller who may not erase, or gives no reason.
func (c Caller) MayErase(reason string) *Error {
	switch err := c.Require("erase", AdminRole); {
	case err != nil:
		return AsError(err)
	case !c.Person:
		return PersonRequired("erase", "")
	case !c.Speaks(2):
		return TooOld("erasing")
	case strings.TrimSpace(reason) == "":
		return invalid("an erasure needs a reason")
	}
	return CheckText("the reason", reason, MaxNoteBytes)
}

// erase leaves Plans and Stubs to the host, which reads the events and asks [Ledger.WhyNotErasable] of each.
func (d *decider) erase(c *Erase) *Error {
	var problem *Error
	if len(c.Events) > MaxErasureSpans || c.Through > d.summary.Head.Seq || !c.Events.within(c.Through) {
		problem = invalid("an erasure takes 1 to %d runs of stored events, in order", MaxErasureSpans)
	}
	erasure := &Erasure{ID: d.command, Chosen: c.Chosen, Events: c.Events}
	return d.permit(Event{Type: ErasedEvent, Note: c.Reason, Erasure: erasure},
		d.by.MayErase(c.Reason), problem, CheckText("the choice", c.Chosen, MaxNameBytes))
}

// WhyNotErasable refuses an event that an erasure may not take, or gives nil.
func (l *Ledger) WhyNotErasable(e Entry, c *Erase) *Error {
	switch {
	case e.Erased != nil:
		return ChangedSinceChosen()
	case !e.Type.Erasable():
		return invalid("event %d is a %s, and those are never erased", e.Seq, e.Type)
	case e.PlanID == "":
		return nil
	}
	// A plan that is not in memory has ended. Its row is read only for its first event.
	r := l.records[e.PlanID]
	if r == nil && e.Origin != nil {
		r = l.known(e.PlanID)
	}
	switch {
	case r == nil:
		return nil
	case r.State.Open():
		return StillOpen(r.ID, r.State)
	case r.LastSeq() > c.Through || r.Successor != "" && l.known(r.Successor).Seq() > c.Through:
		return ChangedSinceChosen()
	}
	return nil
}

// ChangedSinceChosen refuses an erasure that would no longer take what its preview showed.
func ChangedSinceChosen() *Error {
	return Errorf(Conflict, "what this erasure would take has changed since it was shown, so nothing was erased").
		WithHint("Run the command again.")
}

// ErasedMeanwhile ends a reading of the history that an erasure has cut across.
func ErasedMeanwhile() *Error {
	return Errorf(LedgerUnavailable, "an erasure changed the history while it was being read").WithHint("Run the command again.")
}

// StillOpen refuses to erase a plan that has not ended: its text may be needed to send it, or to find its write.
func StillOpen(id ID, state State) *Error {
	advice := "Cancel it, or let it end."
	switch state {
	case Claimed:
		advice = "Wait for it to end."
	case Uncertain:
		advice = "Reconcile or resolve it."
	}
	return Errorf(PlanBlocked, "plan %s is %s, and only a plan that has ended can be erased", id, state).
		WithHint("%s Then erase again.", advice).WithDetails(Details{PlanID: id, Status: state})
}

// LastErasure is the position of the newest erasure event, or 0.
func (l *Ledger) LastErasure() uint64 { return l.summary.Erasure }

// ErasedAt is when the erasure of an erased plan was asked for.
func (r *Record) ErasedAt() time.Time {
	id, _ := ulid.Parse(string(r.Erased)) // A malformed id gives the zero time of ULIDs.
	return id.Timestamp().UTC()
}

// WasErased refuses whatever needs the text of an erased plan. It gives nil for any other plan, and
// for a change set, whose steps answer for themselves.
func (r *Record) WasErased() *Error {
	if r.Erased == "" || r.Set != nil {
		return nil
	}
	code := PlanClosed
	if r.State == Applied {
		code = AlreadyApplied
	}
	return Errorf(code, "plan %s ended as %s, and its text has been erased", r.ID, r.State).
		WithHint("An erased plan cannot be applied, retried or undone.").WithDetails(Details{PlanID: r.ID, Status: r.State})
}

// erasedByKey refuses the idempotency key of an erased plan or set. With its input gone, nobody can tell
// a repeat from another write.
func (l *Ledger) erasedByKey(key string) *Error {
	if l.summary.Erasure == 0 {
		return nil
	}
	r := l.Record(l.byKey[erasedKey(key)])
	if r == nil {
		r = l.note(l.projections.ByKey(erasedKey(key)))
	}
	if r == nil {
		return nil
	}
	return Errorf(Duplicate, "this idempotency key was used for plan %s, which has been erased", r.ID).
		WithHint("That write may have been made. Give a new key only to a write that is new.").WithDetails(Details{PlanID: r.ID, Status: r.State})
}

// UndoReason is the reason of a plan's undo where the user gives none. An erasure knows the undo by it.
func UndoReason(id ID) string { return "Undo of " + string(id) }
