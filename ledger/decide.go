package ledger

import (
	"slices"
	"time"
)

// Decide judges a command at the ledger's time now. It changes nothing: the
// caller chains the events, evolves them, and answers only once they are stored.
// Its error is [Ledger.Fault].
func (l *Ledger) Decide(cmd Command, by Caller, now time.Time) (Decision, error) {
	d := decider{Ledger: l, command: cmd.ID, by: by, now: now}
	refusal := d.route(cmd)
	return Decision{Events: d.events, PlanID: d.about, Refusal: refusal}, l.fault
}

// decider is one decision in the making.
type decider struct {
	*Ledger
	command ID
	by      Caller
	now     time.Time

	events []*Event
	about  ID
}

func (d *decider) route(c Command) *Error {
	switch {
	case !c.ID.valid():
		return invalid("a command needs an id")
	case d.summary.Sealed && c.Seal == nil:
		return sealed()
	case c.Create != nil:
		return d.create(c.Create)
	case c.CloseSet != nil:
		return d.closeSet(c.CloseSet)
	case c.Approve != nil:
		return d.approve(c.Approve)
	case c.Reject != nil:
		return d.reject(c.Reject)
	case c.Cancel != nil:
		return d.cancel(c.Cancel)
	case c.Queue != nil:
		return d.queue(c.Queue)
	case c.Claim != nil:
		return d.claim(c.Claim)
	case c.Refuse != nil:
		return d.refuse(c.Refuse)
	case c.Outcome != nil:
		return d.outcome(c.Outcome)
	case c.Look != nil:
		return d.look(c.Look)
	case c.Resolve != nil:
		return d.resolve(c.Resolve)
	case slices.Contains(d.summary.Commands, c.ID):
		return nil
	default:
		return d.administer(c)
	}
}

// emit adds an event of the caller's.
func (d *decider) emit(e Event) {
	e.CommandID, e.Actor, e.Label, e.Person, e.Time = d.command, d.by.Name, d.by.Label, d.by.Person, d.now
	e.Via = d.by.Via
	d.events = append(d.events, &e)
}

// follow adds an event that the ledger itself draws from the command.
func (d *decider) follow(e Event) {
	e.CommandID, e.Actor, e.Time = d.command, LedgerActor, d.now
	d.events = append(d.events, &e)
}

// find looks up the plan or set that a command is about, for a caller who must
// hold one of the roles.
func (d *decider) find(id ID, action string, roles ...Role) (*Record, *Error) {
	if err := d.by.Require(action, roles...); err != nil {
		return nil, AsError(err)
	}
	r := d.Record(id)
	if r == nil {
		return nil, NoSuchPlan(id)
	}
	d.about = id
	return r, r.WasErased()
}

// repeated reports whether this very command has already changed r.
func (d *decider) repeated(r *Record) bool { return slices.Contains(r.Commands, d.command) }

// needPerson refuses a caller who is not a person at a terminal.
func (d *decider) needPerson(action string) *Error {
	if d.by.Person {
		return nil
	}
	return PersonRequired(action, d.about)
}

// Sweep gives the events that time alone brings: expiries, and claims past
// their deadline.
func (l *Ledger) Sweep(now time.Time) []*Event {
	if now.Before(l.due) || l.summary.Sealed {
		return nil
	}
	l.due = now.Add(MaxTTL)
	overdue := l.Open(func(r *Record) bool {
		due, ok := r.due()
		if ok && now.Before(due) && due.Before(l.due) {
			l.due = due
		}
		return ok && !now.Before(due)
	})
	d := decider{Ledger: l, now: now}
	for _, r := range overdue {
		if r.State == Claimed {
			d.follow(Event{Type: PlanUncertainEvent, PlanID: r.ID, Doubt: &Doubt{
				Reason:    "its claimant recorded no outcome before the deadline",
				SettlesAt: d.settles(r),
			}})
		} else {
			d.follow(Event{Type: PlanExpiredEvent, PlanID: r.ID})
		}
	}
	return d.events
}

// due is when time alone will next move the plan on.
func (r *Record) due() (time.Time, bool) {
	if r.State == Claimed {
		return r.Claim.Deadline, true
	}
	return r.ExpiresAt, r.State.Waiting()
}
