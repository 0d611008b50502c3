package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/hint"
)

// Validate refuses terms that are past a limit.
func (t Terms) Validate() *Error {
	if t.TTL < 0 || t.TTL > MaxTTL {
		return invalid("the ttl must be above zero and at most %s", Duration(MaxTTL))
	}
	return cmp.Or(CheckText("the reason", t.Reason, MaxNoteBytes), CheckText("the idempotency key", t.IdempotencyKey, MaxNameBytes))
}

func (d *decider) create(c *Create) *Error {
	if done, err := d.begin(c.PlanID, c.Terms); done {
		return err
	}
	p := c.Plan
	if p == nil || p.Site == "" || p.Operation == "" {
		return invalid("a plan needs a site and an operation")
	}
	body := MustJSON(p)
	if len(body) > MaxPlanBytes {
		return invalid("the plan has %d bytes, and the limit is %d", len(body), MaxPlanBytes)
	}
	if err := CheckText("the rule", c.Hold, MaxNoteBytes); err != nil {
		return err
	}
	origin := d.origin(c.Terms, HashOf(body), Asked(p.Site, p.Intent))
	origin.Since, origin.Step, origin.Rule = min(c.Since, d.summary.Head.Seq), c.Step, c.Hold

	forerunner, settled, err := d.forerunner(c, origin)
	if settled {
		return err
	}
	if forerunner != nil {
		origin.inherit(forerunner)
	} else if err := d.checkStep(c.Step, c.Terms); err != nil {
		return err
	}
	// A new step is matched against other plans when its set closes.
	if origin.IdempotencyKey == "" && !c.Terms.AllowDuplicate && c.Step == nil {
		if err := d.refuseSameInput(p); err != nil {
			return err
		}
		if settled, err := d.matchEqual(p, origin, c.Terms); settled {
			return err
		}
	}
	if err := d.judgeNew(p, origin, d.by.Name); err != nil {
		denial := &Denial{Site: p.Site, Operation: p.Operation, Targets: p.Targets, Summary: p.Preview.Summary, Facts: p.Facts, Reason: origin.Reason}
		if origin.Step != nil {
			denial.Steps = origin.Step.Size
		}
		if !slices.Contains(d.summary.Commands, d.command) {
			d.emit(Event{Type: PolicyDeniedEvent, Failure: err, Denial: denial})
		}
		return err
	}
	// Whoever merely knows another's idempotency key does not get their approval.
	if forerunner != nil && d.needOwner(forerunner, "retry") == nil {
		d.carryApproval(origin, forerunner)
	}
	d.about = c.PlanID
	d.emit(Event{Type: PlanCreatedEvent, PlanID: c.PlanID, Origin: origin, Plan: p})
	return nil
}

// begin is what making a plan and making a set have in common. It is done if
// the command is refused, or is a repeat.
func (d *decider) begin(id ID, terms Terms) (done bool, err *Error) {
	if err := cmp.Or(AsError(d.by.Require("plan", PlannerRole)), terms.Validate()); err != nil {
		return true, err
	}
	switch r := d.Record(id); {
	case r != nil && d.repeated(r):
		d.about = id
		return true, nil
	case r != nil || !id.valid():
		return true, invalid("%q cannot be the id of a new plan", id)
	}
	err = d.summary.Policy.readableBy(d.by)
	return err != nil, err
}

func (d *decider) origin(t Terms, digest Hash, asked string) *Origin {
	o := &Origin{Digest: digest, Reason: t.Reason, IdempotencyKey: t.IdempotencyKey, Asked: asked, Queued: t.Queue, FixedTTL: t.TTL > 0}
	o.Owner = d.by.Owner
	switch {
	case o.FixedTTL:
		o.ExpiresAt = d.now.Add(t.TTL)
	case t.Queue:
		o.ExpiresAt = d.now.Add(WaitingTTL)
	default:
		o.ExpiresAt = d.now.Add(PlanTTL)
	}
	return o
}

func (o *Origin) inherit(forerunner *Record) {
	o.RetryOf, o.Step, o.IdempotencyKey = forerunner.ID, forerunner.Step, forerunner.IdempotencyKey
	o.Reason = cmp.Or(o.Reason, forerunner.Reason)
	if o.Step != nil {
		o.Rule = forerunner.Rule
		// It may stand behind many steps of a begun set, so it lives as long as they do.
		if !o.FixedTTL && forerunner.prolongable() && forerunner.ExpiresAt.After(o.ExpiresAt) {
			o.ExpiresAt = forerunner.ExpiresAt
		}
	}
}

// forerunner finds the plan that a new one follows, by retry or by key. The
// command is settled when there is to be no new plan.
func (d *decider) forerunner(c *Create, o *Origin) (r *Record, settled bool, err *Error) {
	if c.RetryOf == "" {
		return d.matchKey(c.Terms, o.Asked)
	}
	if r, err = d.find(c.RetryOf, "retry", PlannerRole); err != nil {
		return nil, true, err
	}
	switch {
	case r.Successor != "":
		d.about = d.Follow(r, AllRetries).ID
		return nil, true, nil
	case r.Asked != o.Asked:
		return nil, true, invalid("a retry must ask for the same write as plan %s", r.ID)
	}
	if sent := d.sentForerunner(r); sent != nil {
		return nil, true, sent.WhyNotApplicable()
	}
	err = cmp.Or(r.Retriable(), d.needOwner(r, "retry"))
	return r, err != nil, err
}

// Retriable refuses a plan that a retry may not follow.
func (r *Record) Retriable() *Error {
	switch {
	case r.Erased != "" && r.Set == nil:
		return r.WasErased()
	case r.Inert:
		return r.unfinishedSet()
	case r.State == Failed || r.State == Expired:
		return nil
	case r.State == Cancelled && r.EndedBy == LedgerActor && r.RetryOf != "":
		// It made way for a forerunner's late outcome, which may come to nothing.
		return nil
	case r.State == Planned:
		return invalid("plan %s is still open", r.ID).WithNextFor(hint.Apply, r.ID)
	}
	return r.WhyNotApplicable()
}

// ByKey finds what an idempotency key stands for. It is live unless it ended
// without a write. A key that was used for another input is refused.
func (l *Ledger) ByKey(key, asked string) (r *Record, live bool, err *Error) {
	if key == "" {
		return nil, false, nil
	}
	if err := l.erasedByKey(key); err != nil {
		return nil, false, err
	}
	if r = l.Record(l.byKey[key]); r == nil {
		r = l.note(l.projections.ByKey(key))
	}
	if r == nil {
		return nil, false, nil
	}
	r = l.Follow(l.known(r.First()), AllRetries)
	if r.Asked != asked {
		return nil, false, Errorf(Duplicate, "the idempotency key %q was used for another write, plan %s", key, r.ID).
			WithHint("Use a different idempotency key for each different write.").WithDetails(Details{PlanID: r.ID, Status: r.State})
	}
	return r, slices.ContainsFunc(l.plansOf(r), func(p *Record) bool { return p.State.Open() || p.State == Applied }), nil
}

func (d *decider) matchKey(t Terms, asked string) (*Record, bool, *Error) {
	r, live, err := d.ByKey(t.IdempotencyKey, asked)
	if live {
		d.giveBack(r, t)
	}
	return r, live || err != nil, err
}

// giveBack answers with an existing plan or set, and queues it if the caller
// asked for a queued one.
func (d *decider) giveBack(r *Record, t Terms) {
	d.about = r.ID
	if t.Queue && d.needOwner(r, "queue") == nil {
		d.enqueue(d.plansOf(r))
	}
}

// judgeNew applies policy to a new plan, and notes in o the rule that holds it
// for approval.
func (d *decider) judgeNew(p *Plan, o *Origin, actor string) *Error {
	r := Record{Origin: *o, Actor: actor, Site: p.Site, Operation: p.Operation, Facts: p.Facts}
	ruling := d.summary.Policy.Judge(r.Case())
	if ruling.Effect == Deny {
		return Denied(ruling)
	}
	if err := d.summary.Policy.OverCap(d.summary.Spent, actor, o.Writes(), d.now); err != nil {
		return err
	}
	if ruling.Effect == Approve {
		o.Rule = ruling.Rule
	}
	if o.Rule != "" && !o.FixedTTL {
		o.ExpiresAt = d.now.Add(WaitingTTL)
	}
	return nil
}

// carryApproval lets a forerunner's approval stand for the same digest. It ends
// when the forerunner would have expired, and a day after it was given.
func (d *decider) carryApproval(o *Origin, forerunner *Record) {
	if o.Rule == "" || forerunner.Digest != o.Digest || !forerunner.approvalStands() {
		return
	}
	until := earlier(forerunner.ExpiresAt, forerunner.Approval.At.Add(WaitingTTL))
	if d.now.Before(until) {
		o.Approval, o.ExpiresAt = forerunner.Approval, earlier(o.ExpiresAt, until)
	}
}

// approvalStands reports whether a plan that wrote nothing can pass its approval on.
func (r *Record) approvalStands() bool {
	switch {
	case r.Approval == nil || r.Retriable() != nil:
		return false
	case r.Failure != nil && r.Failure.Code == Conflict:
		// Something that the approver relied on has changed, and the digest may not show it.
		return false
	}
	// The events that a restore lost may hold a rejection.
	return r.Doubt == nil || !r.Doubt.Restored
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
