package app

import (
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// WhyNotApprovable foretells why the ledger would refuse a person's approval, or is empty.
func (p *Plan) WhyNotApprovable(by ledger.Caller) string {
	switch {
	case !by.Has(ledger.ApproverRole):
		return "You cannot approve: " + by.Name + " does not have the approver role."
	case by.Team && slices.ContainsFunc(p.Writes(), func(w *Plan) bool { return w.Actor == by.Name }):
		return "This is your own plan, so another approver must approve it."
	case p.Approvers != nil && !slices.Contains(p.Approvers, by.Name):
		return "Policy lets this be approved by " + p.WhoApproves() + "."
	}
	return ""
}

// Writes are the steps of a set, or else the plan itself.
func (p *Plan) Writes() []*Plan {
	if p.IsSet() {
		return p.Steps
	}
	return []*Plan{p}
}

// File is the file that the plan sends, if it sends one.
func (p *Plan) File() ledger.File {
	if p.record == nil {
		return ""
	}
	return p.record.Facts.File
}

// TakesKey reports whether a person's verdict on the plan can name what it made.
func (p *Plan) TakesKey() bool {
	return p.record != nil && (p.Uncertain != nil && p.record.Facts.Creates || p.record.TakesKey())
}

// Revoked reports whether the name is that of a former member.
func (s Status) Revoked(name string) bool {
	return slices.ContainsFunc(s.members, func(m ledger.Member) bool { return m.Name == name && m.Revoked })
}

// Holders names the members who have one of the roles.
func (s Status) Holders(roles ...ledger.Role) (names []string) {
	for _, m := range s.members {
		if !m.Revoked && m.Caller(nil).Has(roles...) {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Serves reports whether an applier is at work for a site.
func (s Status) Serves(site string) bool {
	return slices.ContainsFunc(s.Appliers, func(a client.Applier) bool {
		return time.Since(a.LastSeen) < AtWorkFor &&
			slices.ContainsFunc(a.Sites, func(own string) bool { return ledger.SiteKey(own) == ledger.SiteKey(site) })
	})
}
