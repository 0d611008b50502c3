package ledger

import (
	"bytes"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/hint"
)

// DuplicateWindow is how long an applied additive write refuses an equal one.
const DuplicateWindow = time.Hour

// matchEqual gives back an equal open plan, or refuses a repeat. An equal plan
// that could no longer be applied makes way for the new one.
func (d *decider) matchEqual(p *Plan, o *Origin, t Terms) (settled bool, err *Error) {
	equal := d.equal(p, o.Step.needs(), "")
	switch {
	case equal == nil:
		return false, nil
	case d.repeated(equal):
		// This very command queued it, and its answer was lost.
	case !equal.State.Waiting() || o.Step != nil || equal.Step != nil || d.needOwner(equal, "use") != nil:
		return true, duplicate(equal)
	case d.outdates(p, o.Since, equal):
		d.makeWay(equal)
		return false, nil
	}
	d.giveBack(equal, t)
	return true, nil
}

func (d *decider) makeWay(r *Record) {
	d.follow(Event{Type: PlanCancelledEvent, PlanID: r.ID, Note: "it was out of date, and the same write was planned again"})
}

// outdates reports whether p shows that a waiting plan of the same request is out
// of date. since is the ledger's position when p's planning began.
func (d *decider) outdates(p *Plan, since uint64, waiting *Record) bool {
	old := d.Plan(waiting)
	switch {
	case old.Derivation != p.Derivation:
		return old.Derivation < p.Derivation
	case since < waiting.Seq():
		// They were planned side by side, so either may have the older reading.
		return false
	case p.Fingerprint(waiting.Step.needs()) != waiting.Fingerprint:
		return true
	case p.Facts.Pipeline && !bytes.Equal(MustJSON(old.Preview), MustJSON(p.Preview)):
		// Its approver must be shown what would run now.
		return true
	}
	return len(d.Expect(waiting).Changes(old, Observation{Before: p.Before, Watched: p.Watched})) > 0
}

// equal finds a plan that makes p needless, outside the set that is to be ignored.
// One that has or may have been written comes before one that waits.
func (d *decider) equal(p *Plan, needs map[string]ID, ignored ID) *Record {
	fingerprints := []string{p.Fingerprint(needs)}
	if p.Facts.Identity != "" {
		fingerprints = append(fingerprints, p.typedFingerprint(needs))
	}
	var waiting *Record
	for _, fingerprint := range fingerprints {
		for _, id := range d.byFingerprint[fingerprint] {
			switch r := d.records[id].asOf(d.now); {
			case r.State.InFlight() || (p.Facts.Additive && d.recent(r)):
				return r
			case r.State.Waiting() && !r.Inert && waiting == nil && (r.Step == nil || r.Step.SetID != ignored):
				waiting = r
			}
		}
		if p.Facts.Additive {
			if r := d.note(d.projections.ByFingerprint(fingerprint)); r != nil && d.records[r.ID] == nil && d.recent(r) {
				return r
			}
		}
	}
	return waiting
}

// recent reports whether r was applied within the window, and not taken back.
func (d *decider) recent(r *Record) bool {
	return r.State == Applied && d.now.Sub(r.Updated)-d.leapt(r.Updated, true) < DuplicateWindow && !d.takenBack(r)
}

// takenBack reports whether this ledger's later plans left what r added as it was
// before r. That is a field that r replaced, or a thing that plans name by its kind
// and its id, such as "comment 42".
func (l *Ledger) takenBack(r *Record) bool {
	places := l.Places(r)
	if len(places) == 0 {
		return false
	}
	added := slices.Clone(r.Facts.Replaces)
	for _, kind := range r.Facts.Fields {
		added = append(added, kind+" "+r.Receipt.RemoteID)
	}
	held := slices.DeleteFunc(l.ClaimedOn(places[0], 0), func(other *Record) bool { return other.State != Applied })
	return slices.ContainsFunc(added, func(field string) bool {
		// without holds the values that the field had before r, and so lack what r added.
		without, gone := r.Receipt.formsBefore(field), false
		for _, other := range held {
			after := other.Receipt.formsAfter(field)
			switch {
			case !slices.Contains(other.Facts.Replaces, field) || other.ID == r.ID:
			case other.LastSeq() < r.LastSeq():
				without = append(without, other.Receipt.formsBefore(field)...)
			case other.Facts.Additive && gone:
				without = append(without, after...)
			default:
				gone = slices.ContainsFunc(without, func(v JSON) bool {
					return slices.ContainsFunc(after, func(left JSON) bool { return sameJSON(v, left) })
				})
			}
		}
		return gone
	})
}

// formsBefore gives a field's value before the write. An edit of a part of a text shows only that part, so the value
// comes in the check's form too, which is the hash of the whole text.
func (r *Receipt) formsBefore(field string) []JSON {
	if found, ok := r.Found[field]; ok {
		return []JSON{r.Before[field], found}
	}
	return []JSON{r.Before[field]}
}

// formsAfter is [Receipt.formsBefore] for the value that the write left.
func (r *Receipt) formsAfter(field string) []JSON {
	if effect, ok := r.Effects[field]; ok && r.Verified {
		return []JSON{r.After[field], effect}
	}
	return []JSON{r.After[field]}
}

func duplicate(of *Record) *Error {
	next := hint.ShowDuplicate
	if of.State.Waiting() {
		next = hint.ShowUnsentDuplicate
	}
	return Errorf(Duplicate, "plan %s is the same write, and is %s", of.ID, of.State).
		WithNextFor(next, of.ID).
		WithDetails(Details{PlanID: of.ID, Status: of.State, Receipt: of.Receipt})
}

// matchEqualSet is [decider.matchEqual] for the steps of a set that is being closed.
// Only a whole one, with no step that has ended, can take another's place.
func (d *decider) matchEqualSet(c *CloseSet, steps []*Record, whole bool) (settled bool, err *Error) {
	var outdated []*Record
	var ignored ID
	if set := d.OpenSet(c.Asked); set != nil && d.needOwner(set, "use") == nil {
		if outdated, ignored = d.plansOf(set), set.ID; !whole || !d.outdatesSet(steps, outdated) {
			d.giveBack(set, c.Terms)
			return true, nil
		}
	}
	for _, r := range steps {
		p := d.Plan(r)
		if equal := d.equal(p, r.Step.needs(), ignored); equal != nil {
			err = duplicate(equal)
			err.Message = p.Preview.Summary + ": " + err.Message
			return true, err
		}
	}
	for _, r := range outdated {
		if r.State.Waiting() {
			d.makeWay(r)
		}
	}
	return false, nil
}

// outdatesSet is false of a set that has begun: only that set knows what is left to do.
func (d *decider) outdatesSet(steps, old []*Record) bool {
	switch {
	case slices.ContainsFunc(old, func(r *Record) bool { return r.State == Cancelled && d.repeated(r) }):
		// The host died while this very command was replacing it.
		return true
	case !Unbegun(old):
		return false
	case len(steps) != len(old):
		return steps[0].Since >= old[0].Seq()
	}
	for i, r := range steps {
		if r.Digest != old[i].Digest && d.outdates(d.Plan(r), r.Since, old[i]) {
			return true
		}
	}
	return false
}

// Unbegun reports whether every step of a set still waits for its first try.
func Unbegun(steps []*Record) bool {
	return !slices.ContainsFunc(steps, func(r *Record) bool { return !r.State.Waiting() || r.RetryOf != "" })
}

// OpenSet finds the newest set that asked for the same writes, if it still has
// an open step.
func (l *Ledger) OpenSet(asked string) *Record {
	var set *Record
	for _, id := range l.byFingerprint[asked] {
		if r := l.records[id]; set == nil || r.Seq() > set.Seq() {
			set = r
		}
	}
	if set == nil {
		set = l.note(l.projections.ByFingerprint(asked))
	}
	if set == nil || set.Set == nil || !slices.ContainsFunc(l.plansOf(set), func(r *Record) bool { return r.State.Open() }) {
		return nil
	}
	return set
}
