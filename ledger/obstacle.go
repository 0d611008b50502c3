package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/hint"
)

// Obstacle is why a plan cannot be claimed just now.
type Obstacle struct {
	Err *Error
	// By is the plan whose next event may clear the way, if there is one.
	By ID
	// Transient is true when By holds the target, and will let go by itself.
	Transient bool
}

// Obstacle says what keeps a plan from being claimed, or gives nil. It leaves
// out policy's rules, whose verdict at the claim is an event.
func (l *Ledger) Obstacle(r *Record, now time.Time) *Obstacle {
	switch r = r.asOf(now); {
	case r.State != Planned:
		return &Obstacle{Err: r.WhyNotApplicable()}
	case l.summary.Sealed:
		return &Obstacle{Err: sealed()}
	case r.Inert:
		return &Obstacle{Err: r.unfinishedSet()}
	case l.summary.Paused:
		return &Obstacle{Err: Errorf(LedgerPaused, "the ledger is paused, so no plan can be applied").
			WithNext(hint.AskToResume).WithDetails(Details{PlanID: r.ID, Status: r.State})}
	}
	if sent := l.sentForerunner(r); sent != nil {
		return &Obstacle{Err: sent.WhyNotApplicable(), By: sent.ID}
	}
	if o := l.earlierStep(r); o != nil {
		return o
	}
	if err := l.summary.Policy.OverCap(l.summary.Spent, r.Actor, 1, now); err != nil {
		err.Details.PlanID, err.Details.Status = r.ID, r.State
		return &Obstacle{Err: err}
	}
	return l.holder(r, now)
}

func (l *Ledger) earlierStep(r *Record) *Obstacle {
	if r.Step == nil {
		return nil
	}
	waitFor := func(step *Record, why string) *Obstacle {
		return &Obstacle{By: step.ID, Err: Errorf(PlanBlocked, "plan %s waits for step %s, which %s and is %s", r.ID, step.ID, why, step.State).
			WithNextFor(hint.ShowRestOfSet, r.Step.SetID).
			WithDetails(Details{PlanID: r.ID, Status: r.State, BlockedBy: step.ID})}
	}
	if name, step := l.unmetNeed(r); step != nil {
		o := waitFor(step, "must be applied first")
		if step.Facts.Creates {
			o = waitFor(step, "creates "+name)
		}
		if step.LacksKey() {
			o.Err.Message += ", but its key is not known"
			o.Err = o.Err.WithNextFor(hint.AskForKey, step.ID)
		}
		return o
	}
	if step := l.aheadOf(r); step != nil {
		return waitFor(step, "comes before it")
	}
	return nil
}

// unmetNeed finds a step that r needs and that is not applied, or whose "@name" stands for nothing yet.
func (l *Ledger) unmetNeed(r *Record) (string, *Record) {
	for _, name := range slices.Sorted(maps.Keys(r.Step.Needs)) {
		if step := l.Follow(l.known(r.Step.Needs[name]), AllRetries); step.State != Applied || step.LacksKey() {
			return name, step
		}
	}
	return "", nil
}

// holder finds the plan that has one of r's targets. An uncertain plan keeps
// the whole target until it has settled, and its own fields after that.
func (l *Ledger) holder(r *Record, now time.Time) *Obstacle {
	for _, at := range l.Places(r) {
		for _, id := range l.onTarget[at] {
			other := l.records[id]
			if !other.State.InFlight() {
				continue
			}
			transient := other.State == Claimed || now.Before(other.Doubt.SettlesAt)
			if !transient && !slices.ContainsFunc(r.Facts.Fields, func(f string) bool { return slices.Contains(other.Facts.Fields, f) }) {
				continue
			}
			err := Errorf(TargetBusy, "plan %s is %s on the same target", other.ID, other.State).
				WithNextFor(hint.ApplyAfterReconcile, other.ID).
				WithDetails(Details{PlanID: r.ID, Status: r.State, BlockedBy: other.ID, Recheck: other.State == Claimed})
			if other.State == Claimed {
				err = err.WithNextFor(hint.ApplyAfterWait, other.ID)
			}
			return &Obstacle{Err: err, By: other.ID, Transient: transient}
		}
	}
	return nil
}

// Bound gives the target behind each "@name" whose step has been applied.
func (l *Ledger) Bound(r *Record) map[string]Target {
	var bound map[string]Target
	for name, id := range r.Step.needs() {
		if step := l.Follow(l.known(id), AllRetries); step.made() != nil {
			if bound == nil {
				bound = map[string]Target{}
			}
			bound[name] = *step.made()
		}
	}
	return bound
}

// made is what a step's "@name" stands for, once that is known: the target that it created, or the remote's id of the
// file that it sent.
func (r *Record) made() *Target {
	switch {
	case r.State != Applied:
		return nil
	case r.Facts.File != "" && r.Receipt.RemoteID != "":
		return &Target{ID: r.Receipt.RemoteID}
	}
	return r.Receipt.Created
}

// Places lists the targets that a claim of r would hold.
func (l *Ledger) Places(r *Record) []Place {
	bound := l.Bound(r)
	places := make([]Place, 0, len(r.Targets))
	for _, t := range r.Targets {
		if made, ok := bound[t.ID]; ok {
			t = made
		}
		if at := (Place{r.Site, t.ID}); !IsRef(t.ID) && !slices.Contains(places, at) {
			places = append(places, at)
		}
	}
	return places
}
