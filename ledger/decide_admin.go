package ledger

import (
	"cmp"

	"github.com/planledger/planledger/internal/hint"
)

// administer decides the commands that concern the ledger as a whole.
func (d *decider) administer(c Command) *Error {
	switch {
	case c.SetPolicy != nil:
		return d.permit(Event{Type: PolicySetEvent, Policy: c.SetPolicy},
			d.require("set policy", AdminRole), d.needPerson("set policy"), AsError(c.SetPolicy.Validate()),
			c.SetPolicy.readableBy(d.by), d.summary.Policy.replaceableBy(d.by))
	case c.Pause != nil:
		if d.summary.Paused {
			return nil
		}
		return d.permit(Event{Type: PausedEvent, Note: c.Pause.Note})
	case c.Resume != nil:
		err := cmp.Or(d.require("resume", ApproverRole, AdminRole), d.needPerson("resume the ledger"))
		if !d.summary.Paused {
			return err
		}
		return d.permit(Event{Type: ResumedEvent, Note: c.Resume.Note}, err)
	case c.Download != nil:
		return d.permit(Event{Type: DownloadedEvent, Download: c.Download}, checkSize("the download's record", c.Download, 4*MaxNoteBytes))
	case c.Erase != nil:
		return d.erase(c.Erase)
	case c.Restored != nil:
		return d.restored(c.Restored)
	case c.Seal != nil:
		return d.seal(c.Seal)
	case c.AddMember != nil:
		return d.addMember(*c.AddMember)
	case c.RevokeMember != nil:
		return d.revokeMember(c.RevokeMember.Name)
	case c.ChangeMember != nil:
		return d.changeMember(c.ChangeMember)
	case c.MakeLink != "":
		return d.makeLink(c.MakeLink)
	case c.SignIn != nil:
		return d.signIn(c.SignIn)
	}
	return invalid("the command is empty, or comes from a newer program")
}

func (d *decider) require(action string, roles ...Role) *Error {
	return AsError(d.by.Require(action, roles...))
}

// permit emits e unless one of the checks failed.
func (d *decider) permit(e Event, checks ...*Error) *Error {
	if err := cmp.Or(append(checks, CheckText("the note", e.Note, MaxNoteBytes))...); err != nil {
		return err
	}
	d.emit(e)
	return nil
}

func checkSize[T any](what string, value T, limit int) *Error {
	if size := len(MustJSON(value)); size > limit {
		return invalid("%s has %d bytes, and the limit is %d", what, size, limit)
	}
	return nil
}

// restored doubts every open plan, since any of them may have been claimed in
// the events that were lost. The event that says so comes last: a repeat of the
// command is skipped only once all of it is stored.
func (d *decider) restored(c *Remark) *Error {
	if err := cmp.Or(d.require("restore", AdminRole), CheckText("the note", c.Note, MaxNoteBytes)); err != nil {
		return err
	}
	policy := d.summary.Policy
	for _, r := range d.Open(func(*Record) bool { return true }) {
		d.emit(Event{Type: PlanUncertainEvent, PlanID: r.ID, Doubt: &Doubt{
			Reason:    "the ledger was restored, and has forgotten whatever became of this plan since",
			Restored:  true,
			SettlesAt: d.now.Add(policy.ClaimTime() + policy.SettleTime()),
		}})
	}
	d.emit(Event{Type: RestoredEvent, Note: c.Note})
	return nil
}

func (d *decider) seal(c *Remark) *Error {
	if d.summary.Sealed {
		return nil
	}
	if d.by.Team {
		return Errorf(Forbidden, "only a solo ledger can be sealed").WithNext(hint.Pause)
	}
	if claimed := d.Open(func(r *Record) bool { return r.State == Claimed }); len(claimed) > 0 {
		return claimed[0].WhyNotApplicable()
	}
	return d.permit(Event{Type: SealedEvent, Note: c.Note})
}
