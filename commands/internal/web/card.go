package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/ledger"
)

// viewer is who looks at the page, and how the ledger stands. What it says that they may do only foretells the
// ledger's answer.
type viewer struct {
	Caller ledger.Caller
	Ledger app.Status

	whyNoApproval, token string
}

// MayJudge reports whether the viewer may settle a plan, and resume.
func (v *viewer) MayJudge() bool {
	return v.Caller.Person && v.Caller.Has(ledger.ApproverRole, ledger.AdminRole)
}

// Judges says who may settle a plan, and resume.
func (v *viewer) Judges() string {
	if !v.Caller.Team {
		return "a person"
	}
	return v.anyOf("an approver or an admin", ledger.ApproverRole, ledger.AdminRole)
}

// mostNamed keeps a large team's members out of a sentence.
const mostNamed = 5

func (v *viewer) anyOf(kind string, roles ...ledger.Role) string {
	if names := v.Ledger.Holders(roles...); len(names) > 0 && len(names) <= mostNamed {
		return kind + " (" + prose.Join(names, "or") + ")"
	}
	return kind
}

// card is a plan or a change set, as one viewer sees it.
type card struct {
	*app.Plan
	*viewer
}

func (c card) some(is func(*app.Plan) bool) bool { return slices.ContainsFunc(c.Writes(), is) }

// distinct lists the values that a plan, or the steps of a set, have.
func distinct[T comparable](plans []*app.Plan, of func(*app.Plan) T) (values []T) {
	var none T
	seen := map[T]bool{none: true}
	for _, p := range plans {
		if value := of(p); !seen[value] {
			values, seen[value] = append(values, value), true
		}
	}
	return values
}

// Sites lists every site that it writes to.
func (c card) Sites() []string {
	return distinct(c.Writes(), func(p *app.Plan) string { return p.Site })
}

// Rules lists every rule that holds it, or did.
func (c card) Rules() []string {
	return distinct(c.Writes(), func(p *app.Plan) string { return p.Rule })
}

// Approvals has more than one where a later policy held some steps again.
func (c card) Approvals() []ledger.Approval {
	return distinct(c.Writes(), func(p *app.Plan) ledger.Approval { return *cmp.Or(p.Approval, &ledger.Approval{}) })
}

// Ended reports whether EndedBy and Note speak for all of it, and not for one step.
func (c card) Ended() bool {
	return c.EndedBy != "" && !c.some(func(p *app.Plan) bool { return p.EndedBy != c.EndedBy || p.Note != c.Note })
}

// Final lists the warnings of what cannot be undone, among the writes that are yet to be sent.
func (c card) Final() []string {
	return distinct(c.Writes(), func(p *app.Plan) string {
		at := slices.IndexFunc(p.Warnings, isFinal)
		if at < 0 || !p.Status.Waiting() {
			return ""
		}
		return p.Warnings[at]
	})
}

// isFinal knows a connector's own words by their place, since a warning may also quote users' text.
func isFinal(warning string) bool {
	return strings.HasPrefix(warning, "This cannot be undone") || strings.HasPrefix(warning, "What a release sets off") ||
		strings.HasSuffix(warning, "undo cannot bring them back.")
}

// Stoppable reports whether a write of it has yet to be claimed.
func (c card) Stoppable() bool { return c.some(func(p *app.Plan) bool { return p.Status.Waiting() }) }

// WasUncertain stays true once it is settled, so that the form keeps its note and its answer.
func (c card) WasUncertain() bool {
	return c.Uncertain != nil || slices.ContainsFunc(c.Events, func(e *ledger.Event) bool { return e.Doubt != nil })
}

// MayReject reports whether the viewer has the role for it.
func (c card) MayReject() bool { return c.Caller.Has(ledger.ApproverRole) }

// WhyNot says why the viewer cannot approve it.
func (c card) WhyNot() string {
	why := cmp.Or(c.whyNoApproval, c.WhyNotApprovable(c.Caller))
	if !c.MayReject() {
		why += " Ask " + cmp.Or(c.WhoApproves(), c.anyOf("an approver", ledger.ApproverRole)) + "."
	}
	return why
}

func (c card) own() bool { return !c.Caller.Team || c.Actor == c.Caller.Name }

func (c card) maySteer() bool {
	return c.own() && c.Caller.Has(ledger.PlannerRole) || c.Caller.Has(ledger.ApproverRole, ledger.ApplierRole, ledger.AdminRole)
}

// MayQueue is only for one's own plan: another's planner may yet decide against it.
func (c card) MayQueue() bool {
	return c.own() && c.maySteer() && c.Stoppable() && !c.Queued && c.SetID == ""
}

// MayCancel is for a planner, who has no Reject.
func (c card) MayCancel() bool { return c.own() && c.maySteer() && c.Stoppable() && !c.MayReject() }

// MayUndo reports whether there is a receipt to undo, and the viewer may plan.
func (c card) MayUndo() bool {
	return c.Caller.Has(ledger.PlannerRole) && c.some(func(p *app.Plan) bool { return p.Written != nil && p.ErasedAt.IsZero() })
}

// nextStep is a command that the viewer may run, or else who may.
type nextStep struct{ Command, Who string }

// NextStep is empty where the page itself says or does what comes next.
func (c card) NextStep() nextStep {
	var may bool
	var who string
	switch verb, _, _ := strings.Cut(strings.TrimPrefix(c.Next, "planledger "), " "); verb {
	case "apply":
		may, who = c.maySteer(), "It is not queued, so it waits for "+c.Actor+" or an approver to apply it."
	case "reconcile":
		may, who = c.Caller.Has(ledger.ApplierRole), "Only "+c.anyOf("an applier", ledger.ApplierRole)+" can look for it again."
	case "retry":
		may, who = c.own() && c.Caller.Has(ledger.PlannerRole), "Its planner, "+c.Actor+", can retry it."
	default:
		return nextStep{}
	}
	if may {
		return nextStep{Command: c.Next}
	}
	return nextStep{Who: who}
}

// Outlook says who will write what is waiting, if anyone will.
func (c card) Outlook() string {
	unserved := distinct(c.Writes(), func(p *app.Plan) string {
		if p.Queued && !c.Ledger.Serves(p.Site) {
			return p.Site
		}
		return ""
	})
	switch {
	case !c.Stoppable() || !c.Queued && !c.AwaitsApproval():
		return ""
	case !c.Queued:
		return "It is not queued: once approved, it waits until someone applies it."
	case c.Ledger.Paused:
		return "It is queued, but the ledger is paused until " + c.Judges() + " resumes."
	case len(unserved) > 0:
		return "It is queued, but no applier is running for " + prose.Join(unserved, "or") + ". It waits until " +
			c.anyOf("someone with an applier's rights", ledger.ApplierRole) + " starts `planledger applier`."
	case c.AwaitsApproval():
		return "It is queued: once approved, an applier writes it."
	case c.HeldUp != nil:
		return "It is queued, and held up: " + c.HeldUp.Message + "."
	}
	return "It is queued, and an applier is at work."
}
