package ledger

import (
	"cmp"
	"slices"

	"github.com/planledger/planledger/internal/hint"
)

// review finds the plans that a word on a plan or a set is about. There are
// none, and no error, when the command is a repeat.
func (d *decider) review(c *Review, action string, roles ...Role) (*Record, []*Record, *Error) {
	r, err := d.find(c.PlanID, action, roles...)
	if err = cmp.Or(err, CheckText("the note", c.Note, MaxNoteBytes)); err != nil {
		return nil, nil, err
	}
	r = d.Follow(r, AutomaticRetries)
	d.about = r.ID
	plans := d.plansOf(r)
	for i, p := range plans {
		plans[i] = p.asOf(d.now)
	}
	if slices.ContainsFunc(plans, func(p *Record) bool { return p.State.Waiting() }) {
		return r, plans, nil
	}
	if slices.ContainsFunc(plans, d.repeated) {
		return r, nil, nil
	}
	return nil, nil, weightiest(plans).WhyNotApplicable()
}

// weightiest picks the step that speaks for a set with none waiting. One that wrote
// nothing must not, while another has written or may have.
func weightiest(steps []*Record) *Record {
	if i := slices.IndexFunc(steps, func(r *Record) bool { return r.State.InFlight() }); i >= 0 {
		return steps[i]
	}
	return steps[max(0, slices.IndexFunc(steps, (*Record).sent))]
}

func (d *decider) approve(c *Review) *Error {
	r, plans, err := d.review(c, "approve", ApproverRole)
	if plans == nil {
		return err
	}
	if !c.Elicited || !d.summary.Policy.Elicitation || d.by.Team {
		if err := d.needPerson("approve a plan"); err != nil {
			return err
		}
	}
	digest := r.Digest
	if r.Set != nil {
		digest = SetDigest(plans)
	}
	switch {
	case r.Inert:
		return r.unfinishedSet()
	case c.Digest != digest:
		return Errorf(Conflict, "%s is not what was shown for approval", r.ID).WithNextFor(hint.ApproveAgain, r.ID)
	case d.by.Team && slices.ContainsFunc(plans, func(p *Record) bool { return p.Actor == d.by.Name }):
		return Errorf(Forbidden, "nobody may approve their own plan").WithNextFor(hint.AskAnotherApprover, r.ID)
	case d.by.Team && slices.ContainsFunc(plans, d.imported):
		return Errorf(Forbidden, "%s was planned on a solo ledger, so the team cannot tell whose it is", r.ID).
			WithNextFor(hint.ReplanAsMember, r.ID)
	}
	if err := d.summary.Policy.RefuseApprover(d.by.Name, plans...); err != nil {
		return err
	}
	for _, p := range plans {
		if p.State == AwaitingApproval {
			d.emit(Event{Type: PlanApprovedEvent, PlanID: p.ID, Digest: p.Digest, Note: c.Note})
		}
	}
	return nil
}

// imported reports whether a plan awaits approval, and is no member's. Its author
// may be any of them, under another name. Revoked members stay in the list.
func (d *decider) imported(p *Record) bool {
	_, member := d.summary.Members[p.Actor]
	return p.State == AwaitingApproval && !member
}

func (d *decider) reject(c *Review) *Error {
	_, plans, err := d.review(c, "reject", ApproverRole)
	d.endWaiting(plans, PlanRejectedEvent, c.Note)
	return err
}

func (d *decider) cancel(c *Review) *Error {
	r, plans, err := d.review(c, "cancel", PlannerRole, ApproverRole, ApplierRole, AdminRole)
	if plans == nil {
		return err
	}
	if err := d.needOwner(r, "cancel"); err != nil {
		return err
	}
	d.endWaiting(plans, PlanCancelledEvent, c.Note)
	return nil
}

func (d *decider) endWaiting(plans []*Record, how EventType, note string) {
	for _, p := range plans {
		if p.State.Waiting() {
			d.emit(Event{Type: how, PlanID: p.ID, Note: note})
		}
	}
}

func (d *decider) queue(c *Review) *Error {
	r, plans, err := d.review(c, "queue", PlannerRole, ApproverRole, ApplierRole, AdminRole)
	switch {
	case plans == nil:
		return err
	case r.Inert:
		return r.unfinishedSet()
	}
	if err := d.needOwner(r, "queue"); err != nil {
		return err
	}
	d.enqueue(plans)
	return nil
}

func (d *decider) enqueue(plans []*Record) {
	for _, p := range plans {
		if p.asOf(d.now).State.Waiting() && !p.Queued {
			d.emit(Event{Type: PlanQueuedEvent, PlanID: p.ID})
		}
	}
}

// needOwner keeps one planner from steering another's plan, which policy judged
// under the other's name.
func (d *decider) needOwner(r *Record, action string) *Error {
	if r.Actor == d.by.Name {
		return nil
	}
	return AsError(d.by.Require(action+" another member's plan", ApproverRole, ApplierRole, AdminRole))
}
