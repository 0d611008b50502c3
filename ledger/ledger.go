package ledger

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"
)

// Ledger is the state that commands are decided against. It holds the open
// plans, and the closed ones that its [Projections] do not have yet. It is not safe
// for concurrent use.
type Ledger struct {
	projections ProjectionReader
	// fault is the first error from the projections. Once it is set no answer can be trusted,
	// so look-ups need not each be checked: Decide and Evolve report it.
	fault   error
	summary Summary

	records       map[ID]*Record
	bodies        map[ID]body
	bodyBytes     int
	byKey         map[string]ID
	byFingerprint map[string][]ID
	// onTarget lists the plans in memory that have held each target.
	onTarget map[Place][]ID

	effects map[Place]effects

	// lastHeld gives, by a target's hash, a position after which no plan has held
	// it; loadedAt stands in for the time before. With newestPast it spares most
	// look-ups in past, in constant memory.
	lastHeld   []uint64
	seed       maphash.Seed
	loadedAt   uint64
	newestPast ID

	// due is no later than the first expiry or claim deadline.
	due time.Time
	// leaps are the latest that [Ledger.Skip] was told of.
	leaps []Leap

	unfolded []Entry
	changed  map[ID]struct{}
}

// body is the event that made a plan, as it is stored. Until it is folded, the plan is kept decoded too.
type body struct {
	event []byte
	plan  *Plan
}

// Place is a target, on its site.
type Place struct{ Site, ID string }

const (
	lastHeldSlots = 1 << 18
	// bodyBudget bounds the bodies of open plans that stay in memory once folded.
	bodyBudget = 4 << 20
)

// Load starts a ledger from the projections' last fold.
func Load(projections ProjectionReader) (*Ledger, error) {
	l := &Ledger{
		projections:   projections,
		records:       map[ID]*Record{},
		bodies:        map[ID]body{},
		byKey:         map[string]ID{},
		byFingerprint: map[string][]ID{},
		onTarget:      map[Place][]ID{},
		effects:       map[Place]effects{},
		lastHeld:      make([]uint64, lastHeldSlots),
		seed:          maphash.MakeSeed(),
		changed:       map[ID]struct{}{},
	}
	summary, err := projections.Load(func(stored *Record) {
		r := *stored
		r.compact()
		l.hold(&r)
	})
	l.summary, l.loadedAt, l.newestPast = summary, summary.Head.Seq, summary.Newest
	return l, err
}

// Head is the last event that has been evolved.
func (l *Ledger) Head() Head { return l.summary.Head }

// Policy is the policy in force.
func (l *Ledger) Policy() Policy { return l.summary.Policy }

// Paused reports whether claims are stopped.
func (l *Ledger) Paused() bool { return l.summary.Paused }

// Members gives the team's members, by name. The map is never changed once returned.
func (l *Ledger) Members() map[string]Member { return l.summary.Members }

// Founder is the first key of the team whose ledger this is, if it is a team's.
func (l *Ledger) Founder() string { return l.summary.Founder }

// Fault is the first failure of the projections, after which the ledger must be
// rebuilt and no answer that it gave since may be used.
func (l *Ledger) Fault() error { return l.fault }

// Clock turns a reading of the wall clock into the ledger's time, which is in
// whole milliseconds and never goes back.
func (l *Ledger) Clock(wall time.Time) time.Time {
	now := wall.UTC().Truncate(time.Millisecond)
	if now.Before(l.summary.Time) {
		return l.summary.Time
	}
	return now
}

// Record finds a plan or a set, or gives nil.
func (l *Ledger) Record(id ID) *Record {
	if r, ok := l.records[id]; ok || id > l.newestPast || id == "" {
		return r
	}
	return l.note(l.projections.Record(id))
}

// Plan gives a plan's body.
func (l *Ledger) Plan(r *Record) *Plan {
	if p := l.bodies[r.ID].plan; p != nil {
		return p
	}
	var e struct {
		Plan *Plan `json:"plan"`
	}
	if err := UnmarshalOwn(l.Created(r), &e); err != nil || e.Plan == nil {
		l.note(nil, Damaged("the projections have lost the body of plan %s", r.ID))
		return &Plan{}
	}
	return e.Plan
}

// Created gives the event that made a plan, as it is stored.
func (l *Ledger) Created(r *Record) []byte {
	if b, held := l.bodies[r.ID]; held {
		return b.event
	}
	event, err := l.projections.Event(r.Seq())
	if err == nil && event == nil {
		err = Damaged("the projections have lost the body of plan %s", r.ID)
	}
	l.note(nil, err)
	return event
}

// Steps gives the newest plan of each of the steps.
func (l *Ledger) Steps(ids []ID) []*Record {
	steps := make([]*Record, len(ids))
	for i, id := range ids {
		steps[i] = l.Follow(l.known(id), AllRetries)
	}
	return steps
}

// Open lists the open plans that keep accepts, oldest first.
func (l *Ledger) Open(keep func(*Record) bool) []*Record {
	var open []*Record
	for _, r := range l.records {
		if r.State.Open() && keep(r) {
			open = append(open, r)
		}
	}
	slices.SortFunc(open, func(a, b *Record) int { return cmp.Compare(a.Seq(), b.Seq()) })
	return open
}

// ClaimedOn lists the plans that have claimed a target, and are in flight or have had
// an event after a position. The last to have had one comes last.
func (l *Ledger) ClaimedOn(at Place, after uint64) []*Record {
	held, _ := l.claimedOn(at, after)
	return held
}

// claimedOn also says how many records it had to read.
func (l *Ledger) claimedOn(at Place, after uint64) (held []*Record, read int) {
	read = len(l.onTarget[at])
	for _, id := range l.onTarget[at] {
		if r := l.records[id]; r.LastSeq() > after || r.State.InFlight() {
			held = append(held, r)
		}
	}
	if max(*l.lastHeldSlot(at), l.loadedAt) > after {
		past, err := l.projections.OnTarget(at.Site, at.ID, after)
		l.note(nil, err)
		read += len(past)
		for _, r := range past {
			if _, fresher := l.records[r.ID]; !fresher && r.hasHeld() {
				held = append(held, r)
			}
		}
	}
	slices.SortFunc(held, func(a, b *Record) int { return cmp.Compare(a.LastSeq(), b.LastSeq()) })
	return held, read
}

// Unfolded is the number of events since the last fold.
func (l *Ledger) Unfolded() int { return len(l.unfolded) }

// Fold hands over what has happened since the last fold. Call [Ledger.Forget]
// once the projections have it.
func (l *Ledger) Fold() Fold {
	f := Fold{Entries: l.unfolded, Records: make([]*Record, 0, len(l.changed)), Summary: l.summary}
	for id := range l.changed {
		f.Records = append(f.Records, l.records[id])
	}
	slices.SortFunc(f.Records, func(a, b *Record) int { return cmp.Compare(a.Seq(), b.Seq()) })
	f.Summary.Spent = maps.Clone(f.Summary.Spent)
	for actor, tallies := range f.Summary.Spent {
		f.Summary.Spent[actor] = slices.Clone(tallies)
	}
	l.unfolded = nil
	clear(l.changed)
	return f
}

// Forget lets go of what a saved fold has made it needless to hold.
func (l *Ledger) Forget(f Fold) {
	l.newestPast = f.Summary.Newest
	for _, r := range f.Records {
		closed := l.records[r.ID] == r && !r.State.Open()
		if b, held := l.bodies[r.ID]; held && (closed || l.bodyBytes > bodyBudget) {
			delete(l.bodies, r.ID)
			l.bodyBytes -= r.Size
		} else if held {
			l.bodies[r.ID] = body{event: b.event}
		}
		if closed {
			l.release(r)
		}
	}
}

// hold puts a record in memory, in place of its older self, and indexes it.
func (l *Ledger) hold(r *Record) {
	old := l.records[r.ID]
	l.records[r.ID] = r
	if old == nil {
		l.byFingerprint[r.Fingerprint] = append(l.byFingerprint[r.Fingerprint], r.ID)
		if r.IdempotencyKey != "" {
			l.byKey[r.IdempotencyKey] = r.ID
		}
	}
	if r.hasHeld() {
		for _, id := range r.holds() {
			at := Place{r.Site, id}
			*l.lastHeldSlot(at) = max(*l.lastHeldSlot(at), r.LastSeq())
			if !slices.Contains(l.onTarget[at], r.ID) {
				l.onTarget[at] = append(l.onTarget[at], r.ID)
			}
		}
	}
	if due, ok := r.due(); ok && due.Before(l.due) {
		l.due = due
	}
}

func (l *Ledger) release(r *Record) {
	delete(l.records, r.ID)
	unlist(l.byFingerprint, r.Fingerprint, r.ID)
	if l.byKey[r.IdempotencyKey] == r.ID {
		delete(l.byKey, r.IdempotencyKey)
	}
	for _, id := range r.holds() {
		unlist(l.onTarget, Place{r.Site, id}, r.ID)
	}
}

func unlist[K comparable](index map[K][]ID, key K, id ID) {
	if rest := slices.DeleteFunc(index[key], func(other ID) bool { return other == id }); len(rest) > 0 {
		index[key] = rest
	} else {
		delete(index, key)
	}
}

func (l *Ledger) lastHeldSlot(at Place) *uint64 {
	return &l.lastHeld[maphash.Comparable(l.seed, at)%lastHeldSlots]
}

// known finds a plan that another record names, and so must exist.
func (l *Ledger) known(id ID) *Record {
	if r := l.Record(id); r != nil {
		return r
	}
	l.note(nil, Damaged("the projections have lost plan %s", id))
	return &Record{ID: id, Events: []uint64{0}}
}

func (l *Ledger) note(r *Record, err error) *Record {
	if l.fault == nil {
		l.fault = err
	}
	return r
}

// hasHeld reports whether the plan has had its targets, or may have written them.
func (r *Record) hasHeld() bool { return r.Claim != nil || r.Doubt != nil || r.State == Applied }
