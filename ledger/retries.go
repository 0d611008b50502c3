package ledger

import (
	"time"

	"github.com/planledger/planledger/internal/backoff"
)

// MaxRetries is how many times in a row the ledger retries a plan automatically.
const MaxRetries = 3

// Superseded reports whether a retry has replaced the plan. It becomes false again if a late report shows that the
// plan was sent after all.
func (r *Record) Superseded() bool { return r.Successor != "" && !r.sent() }

// sent reports whether the remote has the write, or may have.
func (r *Record) sent() bool { return r.State == Applied || r.State.InFlight() }

// outranks reports whether r, and not its later retry, shows what became of the write. That is so if only r is
// applied, or if r may have written and the retry was not sent.
func (r *Record) outranks(retry *Record) bool {
	return retry.State != Applied && (r.State == Applied || (r.sent() && !retry.sent()))
}

// Following says which kinds of retry [Record.Follow] follows.
type Following int

const (
	// AllRetries follows every retry, manual or automatic. Use it to learn what became of the write.
	AllRetries Following = iota
	// AutomaticRetries follows only the retries that the ledger made by itself. They are still the same request, so
	// waiting for, cancelling or undoing the plan applies to them too.
	AutomaticRetries
)

// Follow returns the plan that best represents r and its retries: the newest, unless an older one has written, or may
// have. find looks up a plan by its id, and Follow stops if it returns nil.
func (r *Record) Follow(which Following, find func(ID) *Record) *Record {
	latest := r
	for r != nil && r.Successor != "" && (which == AllRetries || r.Superseded()) {
		r = find(r.Successor)
		if r == nil || which == AutomaticRetries && !r.Automatic {
			break
		}
		if !latest.outranks(r) {
			latest = r
		}
	}
	return latest
}

// Follow is [Record.Follow], looking plans up in this ledger.
func (l *Ledger) Follow(r *Record, which Following) *Record { return r.Follow(which, l.known) }

// First is the id of the original plan of which r is a retry, or r's own id if it is not a retry.
func (r *Record) First() ID {
	if len(r.Forerunners) > 0 {
		return r.Forerunners[0]
	}
	return r.ID
}

// sentForerunner finds a plan that r retries and that turned out to have been sent. While there is one, no retry of it
// may be made or claimed, since that could repeat the write.
func (l *Ledger) sentForerunner(r *Record) *Record {
	for _, id := range r.Forerunners {
		if old := l.known(id); old.sent() {
			return old
		}
	}
	return nil
}

// finish creates or cancels a retry, as the plan's last event requires, if the current command caused that event. A
// host can die after storing the event and before this follow-up; the repeated command then completes it.
func (d *decider) finish(r *Record) {
	switch n := len(r.Commands); {
	case n == 0 || r.Commands[n-1] != d.command:
	case r.State == Failed:
		d.retry(r, r.Failure)
	default:
		d.cancelRetry(r)
	}
}

func (d *decider) cancelRetry(r *Record) {
	next := r
	for next.Successor != "" {
		next = d.known(next.Successor)
	}
	if next != r && next.State.Waiting() {
		d.follow(Event{Type: PlanCancelledEvent, PlanID: next.ID, Note: "the plan that it retries, " + string(r.ID) + ", was sent after all"})
	}
}

// retry makes an automatic retry, which is the same plan under a new id. It does so only for a queued plan that is
// known to have written nothing, and whose failure is [Retriable].
func (d *decider) retry(r *Record, failure *Error) {
	if !Retriable(failure) || !r.Queued || r.Inert || r.Successor != "" || r.Retries >= MaxRetries || !d.now.Before(r.ExpiresAt) || d.sentForerunner(r) != nil {
		return
	}
	notBefore := d.now.Add(backoff.Pause(r.Retries, time.Second, time.Minute))
	origin := &Origin{
		Digest: r.Digest, Asked: r.Asked, Since: r.Since, Queued: true, Owner: r.Owner,
		ExpiresAt: r.ExpiresAt, FixedTTL: true, Automatic: true, NotBefore: &notBefore,
	}
	origin.inherit(r)
	origin.Rule = r.Rule
	failed := *r
	failed.State = Failed
	d.carryApproval(origin, &failed)
	d.follow(Event{Type: PlanCreatedEvent, PlanID: r.ID.next(d.now), Origin: origin, Plan: d.Plan(r)})
}
