package ledger

import (
	"cmp"
	"slices"
	"strings"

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

func (d *decider) addMember(m Member) *Error {
	var problem *Error
	old, known := d.summary.Members[m.Name]
	switch {
	case !ValidMemberName(m.Name) || m.Name == LedgerActor:
		problem = invalid("%q cannot name a member: use 1 to 64 lower-case letters, digits, - and _", m.Name)
	case known && !old.Revoked:
		problem = invalid("%s is already a member", m.Name).WithHint("To change a member's roles or key, revoke it first.")
	case m.Key == "" || len(m.Roles) == 0 || slices.ContainsFunc(m.Roles, func(r Role) bool { return !slices.Contains(Roles(), r) }):
		problem = invalid("a member needs a key, and one or more of the roles %v", Roles())
	}
	m.Revoked, m.Founder, m.Roles = false, false, slices.Compact(slices.Sorted(slices.Values(m.Roles)))
	return d.permit(Event{Type: MemberAddedEvent, Member: &m}, d.require("add a member", AdminRole), problem, CheckText("the key", m.Key, MaxNameBytes))
}

func (d *decider) revokeMember(name string) *Error {
	var problem *Error
	m, known := d.summary.Members[name]
	switch {
	case !known:
		problem = Errorf(NotFound, "there is no member %q", name).WithNext(hint.ListMembers)
	case m.Revoked:
		return d.require("revoke a member", AdminRole)
	case d.lastAdmin(m):
		problem = invalid("%s is the team's last admin", name).WithHint("Add another admin first.")
	}
	m.Revoked = true
	return d.permit(Event{Type: MemberRevokedEvent, Member: &m}, d.require("revoke a member", AdminRole), problem)
}

func (d *decider) lastAdmin(m Member) bool {
	for _, other := range d.summary.Members {
		if other.Name != m.Name && !other.Revoked && slices.Contains(other.Roles, AdminRole) {
			return false
		}
	}
	return slices.Contains(m.Roles, AdminRole)
}

// ValidMemberName reports whether a name is safe as one token of a subject.
func ValidMemberName(name string) bool {
	return len(name) > 0 && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}
