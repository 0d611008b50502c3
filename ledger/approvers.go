package ledger

import (
	"slices"

	"github.com/planledger/planledger/internal/prose"
)

// RefuseApprover refuses a member whom a rule's approvers leave out, for any of the plans that await approval. Where
// several rules hold one write, the member must be named by each.
func (p Policy) RefuseApprover(name string, plans ...*Record) *Error {
	for _, r := range plans {
		if r.State != AwaitingApproval {
			continue
		}
		if rule, found := p.leavesOut(name, r); found {
			approvers := prose.Join(rule.Approvers, "or")
			return Errorf(Forbidden, "%s may not approve this: the rule %q needs approval by %s", name, rule.Name, approvers).
				WithHint("Ask %s to approve it.", approvers).
				WithDetails(Details{PlanID: r.ID, Status: r.State, Rule: rule.Name})
		}
	}
	return nil
}

// NamesApprovers reports whether any rule has approvers.
func (p Policy) NamesApprovers() bool {
	return slices.ContainsFunc(p.Rules, func(r Rule) bool { return len(r.Approvers) > 0 })
}

// Approvers lists who may approve the plans. It is nil where the rules leave no approver out, and empty where they
// leave out all.
func (p Policy) Approvers(members []Member, plans ...*Record) []string {
	named, narrowed := []string{}, false
	for _, m := range members {
		switch {
		case m.Revoked || !slices.Contains(m.Roles, ApproverRole):
		case p.RefuseApprover(m.Name, plans...) != nil:
			narrowed = true
		case !slices.ContainsFunc(plans, func(r *Record) bool { return r.Actor == m.Name }):
			named = append(named, m.Name)
		}
	}
	if !narrowed {
		return nil
	}
	return named
}

// honours reports whether the plan has an approval by someone whom this policy lets approve it.
func (p Policy) honours(r *Record) bool {
	if r.Approval == nil {
		return false
	}
	_, leftOut := p.leavesOut(r.Approval.By, r)
	return !leftOut
}

func (p Policy) leavesOut(name string, r *Record) (Rule, bool) {
	for rule := range p.matches(r.Case()) {
		if !rule.Approvers.Match(name) {
			return rule, true
		}
	}
	return Rule{}, false
}
