package ledger

import (
	"maps"
	"slices"
)

// Evolve folds the next event. It refuses one that does not follow the head, or
// that the state machine does not allow: the stream is then damaged. An error
// that is also [Ledger.Fault] is the projections' instead.
func (l *Ledger) Evolve(e Entry) error {
	if err := e.Follows(l.summary.Head); err != nil {
		return err
	}
	lawful := l.evolve(e)
	switch {
	case l.fault != nil:
		return l.fault
	case !lawful:
		return Damaged("event %d (%s %s) breaks the rules of a plan's life", e.Seq, e.Type, e.PlanID)
	}
	l.summary.Head, l.summary.Time = e.Head(), e.Time
	l.unfolded = append(l.unfolded, e)
	return nil
}

func (l *Ledger) evolve(e Entry) bool {
	switch {
	case e.Type == PlanCreatedEvent || e.Type == SetCreatedEvent:
		return l.evolveBirth(e)
	case e.PlanID == "":
		return l.evolveSummary(e.Event)
	}
	old := l.Record(e.PlanID)
	if old == nil || old.Set != nil {
		return false
	}
	r := old.after(e.Event)
	if !r.live(e.Event) {
		return false
	}
	if e.Type == PlanClaimedEvent {
		l.summary.Spent = l.summary.Policy.Spend(l.summary.Spent, r.Actor, e.Time)
	}
	if e.Type == PlanAppliedEvent && e.Receipt.MarkerSeen && r.Claim != nil {
		if key := provenKey(r); l.summary.Proven[key] != r.Claim.Account {
			l.summary.Proven = with(l.summary.Proven, key, r.Claim.Account)
		}
	}
	l.put(r)
	return !e.Prolongs || l.prolongSet(r, e.Event)
}

func (l *Ledger) prolongSet(claimed *Record, e *Event) bool {
	if e.Type != PlanClaimedEvent || claimed.Step == nil {
		return false
	}
	set := l.Record(claimed.Step.SetID)
	if set == nil || set.Set == nil {
		return false
	}
	for _, old := range l.plansOf(set) {
		if old.State.Waiting() && old.prolongable() {
			step := *old
			step.prolong(e)
			l.put(&step)
		}
	}
	return true
}

// live is a plan's life after its creation. It moves r on by one event, and
// reports whether the event may happen in r's state.
func (r *Record) live(e *Event) bool {
	from := r.State
	// Only the claimant may overturn an ending, and only one that others judged.
	late := r.Verdict && !e.Verdict && r.Claim != nil
	switch e.Type {
	case ApprovalNeededEvent:
		r.State, r.Rule, r.Approval = AwaitingApproval, e.Rule, nil
		r.prolong(e)
		return from == Planned

	case PlanApprovedEvent:
		r.State, r.Approval = Planned, &Approval{By: e.Actor, At: e.Time, Note: e.Note}
		return from == AwaitingApproval && (e.Digest == r.Digest || e.Erased != nil || r.Erased != "")

	case PlanQueuedEvent:
		r.Queued, r.Order = true, e.Seq
		r.prolong(e)
		return from.Waiting()

	case PlanRejectedEvent:
		r.State, r.EndedBy, r.Note = Rejected, e.Actor, e.Note
		return from.Waiting()

	case PlanCancelledEvent:
		r.State, r.EndedBy, r.Note = Cancelled, e.Actor, e.Note
		return from.Waiting()

	case PlanExpiredEvent:
		r.State = Expired
		return from.Waiting()

	case PlanClaimedEvent:
		r.State, r.Claim = Claimed, e.Claim
		return from == Planned && !r.Inert && e.Claim != nil && e.Time.Before(r.ExpiresAt)

	case PlanUncertainEvent:
		r.State, r.Doubt, r.Failure, r.Verdict = Uncertain, e.Doubt, nil, false
		return e.Doubt != nil && (from.InFlight() || (late && from == Failed) || (from.Waiting() && e.Doubt.Restored))

	case PlanAppliedEvent:
		keyed := e.Verdict && r.keyedBy(e.Receipt)
		r.end(Applied, e)
		return e.Receipt != nil && (from == Planned || from.InFlight() || late || keyed)

	case PlanFailedEvent:
		r.end(Failed, e)
		return e.Failure != nil && (from == Planned || from.InFlight() || late)

	default:
		return false
	}
}

func (r *Record) end(state State, e *Event) {
	r.State, r.Receipt, r.Failure, r.Verdict = state, e.Receipt, e.Failure, e.Verdict
	r.EndedBy, r.Note = "", e.Note
	if e.Verdict {
		r.EndedBy = e.Actor
	}
}

// prolong gives a plan that starts to wait for others the time to do so.
func (r *Record) prolong(e *Event) {
	if r.prolongable() {
		r.ExpiresAt = e.Time.Add(WaitingTTL)
	}
}

// prolongable is false where the user chose the expiry, and of an approved plan: an
// approval is never stretched past the life that the plan had when it was given.
func (r *Record) prolongable() bool { return !r.FixedTTL && r.Approval == nil }

// after is a copy of r that lists e as its newest event.
func (r *Record) after(e *Event) *Record {
	next := *r
	next.Updated = e.Time
	next.Events = append(slices.Clip(r.Events), e.Seq)
	if e.CommandID != "" {
		next.Commands = append(slices.Clip(r.Commands), e.CommandID)
	}
	return &next
}

func (l *Ledger) evolveBirth(e Entry) bool {
	if e.Origin == nil || (e.Plan == nil) == (e.Set == nil) || e.PlanID == "" || l.Record(e.PlanID) != nil {
		return false
	}
	r := e.Record()
	if r.RetryOf != "" && !l.link(r) {
		return false
	}
	l.summary.Newest = max(l.summary.Newest, r.ID)
	if e.Set != nil {
		return l.evolveSet(r, e.Set)
	}

	r.Inert = r.Step != nil && r.RetryOf == ""
	l.bodies[r.ID] = body{event: e.Data, plan: e.Plan}
	l.bodyBytes += r.Size
	r.compact()
	l.put(r)
	return true
}

// Record gives the record that a plan-created or set-created event makes by itself: with no forerunner, and not inert.
func (e Entry) Record() *Record {
	r := (&Record{ID: e.PlanID, Origin: *e.Origin, Actor: e.Actor, Label: e.Label, Created: e.Time, Size: len(e.Data)}).after(e.Event)
	if r.Queued {
		r.Order = e.Seq
	}
	if e.Erased != nil {
		r.Erased = e.Erased.By
	}
	if p := e.Plan; p != nil {
		r.State, r.Site, r.Operation, r.Targets, r.Facts = r.FirstState(), p.Site, p.Operation, p.Targets, p.Facts
		if r.Fingerprint = string(r.ID); r.Erased == "" { // An erased plan equals no other.
			r.Fingerprint = p.Fingerprint(r.Step.needs())
		}
	}
	return r
}

// link makes r the one successor of the plan that it retries.
func (l *Ledger) link(r *Record) bool {
	old := l.Record(r.RetryOf)
	if old == nil || old.Successor != "" || old.State.Open() || old.State == Applied {
		return false
	}
	r.Forerunners = append(slices.Clip(old.Forerunners), old.ID)
	if r.Automatic {
		r.Actor, r.Label, r.Order, r.Retries = old.Actor, old.Label, old.Order, old.Retries+1
	}
	forerunner := *old
	forerunner.Successor = r.ID
	l.put(&forerunner)
	return true
}

func (l *Ledger) evolveSet(r *Record, set *Set) bool {
	r.Set, r.Fingerprint = set, r.Asked
	for i, id := range set.Steps {
		old := l.Record(id)
		if old == nil || !old.Inert || old.Step.SetID != r.ID {
			return false
		}
		step := *old
		step.Inert = false
		// A set has a site only if all its steps share it.
		if i == 0 {
			r.Site = step.Site
		} else if step.Site != r.Site {
			r.Site = ""
		}
		l.put(&step)
	}
	l.put(r)
	return len(set.Steps) > 0
}

// recentCommands is how many commands that concern no plan are remembered.
const recentCommands = 128

func (l *Ledger) evolveSummary(e *Event) bool {
	s := &l.summary
	switch e.Type {
	case FenceEvent:
		s.Protocol = max(s.Protocol, e.Protocol)
		return true
	case PolicySetEvent:
		if e.Policy == nil {
			return false
		}
		s.Policy = *e.Policy
	case PausedEvent, RestoredEvent:
		s.Paused = true
	case ResumedEvent:
		s.Paused = false
	case SealedEvent:
		s.Sealed = true
	case MemberAddedEvent, MemberRevokedEvent, MemberChangedEvent, SignedInEvent:
		if e.Member == nil {
			return false
		}
		if e.Type == MemberAddedEvent && e.Member.Founder {
			s.found(e.Member.Key, e.Protocol)
		}
		s.Members = with(s.Members, e.Member.Name, *e.Member)
	case ErasedEvent:
		if e.Erasure == nil || !e.Erasure.Events.within(e.Seq-1) {
			return false
		}
		s.Erasure = e.Seq
	case PolicyDeniedEvent, DownloadedEvent:
	default:
		return false
	}
	s.Commands = append(slices.Clip(s.Commands[max(0, len(s.Commands)-recentCommands+1):]), e.CommandID)
	return true
}

// found gives the ledger to a new team. A restored history may lack the latest
// revocations, so none of its members stays.
func (s *Summary) found(key string, protocol int) {
	s.Founder, s.Protocol, s.Sealed, s.Members = key, protocol, false, maps.Clone(s.Members)
	for name, m := range s.Members {
		m.Revoked = true
		s.Members[name] = m
	}
}

func (l *Ledger) put(r *Record) {
	l.hold(r)
	l.changed[r.ID] = struct{}{}
}

// with is a copy of m that has one more entry: folds share the old map.
func with[V Member | string](m map[string]V, key string, value V) map[string]V {
	next := make(map[string]V, len(m)+1)
	maps.Copy(next, m)
	next[key] = value
	return next
}

func provenKey(r *Record) string { return r.Site + " " + r.Operation }

func (s *SetStep) needs() map[string]ID {
	if s == nil {
		return nil
	}
	return s.Needs
}
