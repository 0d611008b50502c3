package cli

import (
	"cmp"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

func askFlag() Flag { return boolFlag("ask", "show the preview, and ask a person whether to apply it") }

// checkAsk refuses, before anything is planned, an --ask that could not be kept.
func (c *Call) checkAsk() error {
	switch {
	case !c.Bool("ask"):
		return nil
	case c.Bool("queue"):
		return c.Usage("--ask and --queue exclude each other, since a queued plan is sent without a question")
	case c.dialogue() == nil:
		return c.App.Settings.ExplainNoPerson(ledger.Errorf(ledger.InputInvalid, "--ask needs a person at a terminal").
			WithHint("Leave out --ask, check the preview, and then run `planledger apply ID`."))
	}
	return nil
}

// reportOrAsk prints a new plan or, with --ask, shows it to the person and applies it if they say yes.
func (c *Call) reportOrAsk(planned app.Result) error {
	p := planned.Plan
	if !c.Bool("ask") || p == nil || planned.Error != nil || p.Queued {
		return c.Report(planned)
	}
	question := "Apply it?"
	// In a team nobody approves their own plan.
	if team, _ := c.App.Settings.Team(); p.AwaitsApproval() && team == "" {
		question = "Approve and apply it?"
	} else if p.AwaitsApproval() || p.Status != ledger.Planned && p.Counts[ledger.Planned] == 0 {
		return c.Report(planned)
	}
	person, shown := c.dialogue(), *p
	shown.Next = ""
	writePlan(person.Writer, &shown)
	person.Printf("\n")
	yes, err := person.Confirm(question)
	person.Printf("\n")
	if err != nil || !yes {
		return c.decline(p)
	}
	if p.AwaitsApproval() {
		if approved := c.App.Reviews.ApproveShown(c.Ctx, p, "", false); approved.Error != nil {
			return c.Report(approved)
		}
	}
	return c.apply([]string{string(p.PlanID)}, app.DefaultWait)
}

// decline cancels the plan, unless it was there before this command, or the command was interrupted.
func (c *Call) decline(p *app.Plan) error {
	if p.Existing || c.Ctx.Err() != nil {
		return ledger.Errorf(ledger.PlanBlocked, "nothing was sent, and plan %s stays open", p.PlanID).
			WithHint("To end it, run `planledger cancel %s`.", p.PlanID).WithDetails(ledger.Details{PlanID: p.PlanID, Status: p.Status})
	}
	return cmp.Or(c.App.Reviews.Cancel(c.Ctx, []string{string(p.PlanID)}, "").Err(),
		error(ledger.Errorf(ledger.PlanClosed, "plan %s is cancelled, and nothing was sent", p.PlanID).
			WithHint("Run the command again for a new plan.").WithDetails(ledger.Details{PlanID: p.PlanID, Status: ledger.Cancelled})))
}
