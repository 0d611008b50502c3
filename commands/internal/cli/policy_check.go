package cli

import (
	"cmp"
	"strconv"
	"time"

	"github.com/planledger/planledger/commands/internal/when"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
)

func policyCheckCommand() Command {
	return Command{
		Name: "policy check", Args: "FILE",
		Summary: "test a policy file against past plans",
		Doc: "It judges each past plan, and each refused write, by the file's rules, fields and caps. It changes nothing. " +
			"It assumes the same approvals, and counts only real attempts towards a cap.",
		Flags: []Flag{
			textFlag("since", "only the history since a `TIME`, such as 7d or 2026-03-01"),
			intFlag("limit", 20, "list at most `N` of the writes that differ"),
		},
		Examples: []string{"planledger policy check policy.yaml --since 30d"},
		Run: func(c *Call) error {
			policy, err := c.readPolicy()
			if err != nil {
				return err
			}
			since, err := when.Since(c.String("since"), time.Now())
			if err != nil {
				return err
			}
			replay, err := c.App.Governing.CheckPolicy(c.Ctx, policy, since, max(c.Int("limit"), 0))
			if err != nil {
				return err
			}
			return c.Print(replay, func(w *terminal.Writer) { writeReplay(w, replay) })
		},
	}
}

func writeReplay(w *terminal.Writer, r audit.Replay) {
	w.Printf("The policy is valid. Of %d writes, %d would have been judged otherwise.\n", r.Checked, r.Differ)
	if r.Differ == 0 {
		return
	}
	var changes, plans [][]terminal.Span
	for _, c := range r.Changes {
		changes = append(changes, []terminal.Span{
			terminal.Plain.Of(strconv.Itoa(c.Count)), effectOf(c.Was), effectOf(c.Would), terminal.Plain.Of(cmp.Or(c.Would.Rule, c.Was.Rule)),
		})
	}
	w.Printf("\n")
	w.Table([]string{"WRITES", "WAS", "WOULD BE", "RULE"}, changes)
	for _, d := range r.Plans {
		plans = append(plans, []terminal.Span{
			terminal.Plain.Of(cmp.Or(string(d.PlanID), "event "+strconv.FormatUint(d.Seq, 10))), effectOf(d.Would),
			terminal.Plain.Of(d.Actor), terminal.Plain.Of(d.Summary),
		})
	}
	if len(plans) > 0 {
		w.Printf("\n")
		w.Table([]string{"NEWEST", "WOULD BE", "ACTOR", "WRITE"}, plans)
	}
}

func effectOf(r ledger.Ruling) terminal.Span {
	switch r.Effect {
	case ledger.Deny:
		return terminal.Red.Of("denied")
	case ledger.Approve:
		return terminal.Yellow.Of("held")
	default:
		return terminal.Green.Of("allowed")
	}
}
