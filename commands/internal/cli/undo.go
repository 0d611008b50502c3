package cli

import (
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/when"
	"github.com/planledger/planledger/internal/hint"
)

func undoCommand() Command {
	return Command{
		Name: "undo", Args: "[ID...]",
		Summary: "plan the writes that reverse applied plans",
		Doc: "Give ids of plans or change sets, or else `--since` with `--actor`, `--label` or both. The result is a new plan or set, made from the receipts, " +
			"which goes through the same checks as any other and says what cannot be undone. Nothing is sent until it is applied.",
		Flags: append([]Flag{
			textFlag("actor", "undo the plans of this `MEMBER` of a team; on a solo ledger, of this user or label"),
			textFlag("label", "undo the plans with this `LABEL`, which any planner may give itself"),
			textFlag("since", "with --actor or --label, those applied since a `TIME`, such as 2h, yesterday or 2026-03-01"),
			askFlag(),
		}, termFlags()...),
		Examples: []string{"planledger undo --actor triage-bot --since 2h", "planledger undo --actor ada --label cursor --since today"},
		Run:      runUndo,
	}
}

func runUndo(c *Call) error {
	terms, err := c.Terms()
	if err != nil {
		return err
	}
	if len(c.Args) > 0 && !c.IsSet("actor") && !c.IsSet("label") && !c.IsSet("since") {
		return c.reportOrAsk(c.App.Planning.Undo(c.Ctx, c.Args, terms))
	}
	since, err := when.Since(c.String("since"), time.Now())
	if err != nil {
		return err
	}
	by := app.Author{Actor: c.String("actor"), Label: c.String("label")}
	// A script's unset variable must not widen what is taken back.
	blank := c.IsSet("actor") && by.Actor == "" || c.IsSet("label") && by.Label == ""
	if len(c.Args) > 0 || by == (app.Author{}) || blank || since.IsZero() {
		return c.Usage("give either ids, or --since with a name for --actor or --label").WithNext(hint.ListIDs)
	}
	return c.reportOrAsk(c.App.Planning.UndoBy(c.Ctx, by, since, terms))
}
