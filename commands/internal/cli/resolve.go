package cli

import (
	"errors"
	"io"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func resolveCommand() Command {
	return Command{
		Name: "resolve", Args: "ID",
		Summary: "record by hand whether an uncertain write happened",
		Doc: "Check the site yourself first: `show` says where. Only a person at a terminal can resolve a plan.\n\n" +
			"`--not-applied` is refused while the request could still arrive at the site. The refusal says how long to wait.\n\n" +
			"With `--key`, it shows that issue or run beside the plan and asks, unless the plan's marker is on it. " +
			"If you do not know the key yet, leave it out, and run the command again once you do.",
		Flags: []Flag{
			boolFlag("applied", "the write happened"),
			textFlag("key", "with --applied, the `KEY` of the issue, or the id of the run, that the plan created"),
			boolFlag("not-applied", "the write did not happen"),
			noteFlag(),
		},
		Run: func(c *Call) error {
			switch applied := c.Bool("applied"); {
			case applied == c.Bool("not-applied"):
				return c.Usage("give either --applied or --not-applied")
			case !applied && c.IsSet("key"):
				return c.Usage("--key goes with --applied")
			}
			verdict := app.Verdict{Applied: c.Bool("applied"), Key: c.String("key"), Note: c.String("note")}
			return c.Report(c.App.Applying.Resolve(c.Ctx, c.Args[0], verdict, comparer(c.dialogue())))
		},
	}
}

// comparer is nil where there is no person to ask.
func comparer(d *terminal.Dialogue) app.Compare {
	if d == nil {
		return nil
	}
	return func(p *app.Plan, found *ledger.Receipt) (bool, error) {
		d.Block("", terminal.Bold.Of("The plan: "+terminal.Inline(p.Summary)))
		writeChanges(d.Writer, "  ", nil, p.IntendedAfter)
		d.Field("Planned", "by "+plannedBy(p)+", "+clock(p.CreatedAt))
		d.Printf("\n")
		d.Block("", terminal.Bold.Of(terminal.Inline(found.Key)+", which does not carry the plan's marker"))
		writeChanges(d.Writer, "  ", nil, found.After)
		d.Field("URL", found.URL)
		d.Field("Note", found.Note)
		d.Field("Differs", ledger.DescribeChanges(found.Differences))
		d.Printf("\n")
		same, err := d.Confirm("Did this plan make " + terminal.Inline(found.Key) + "? That cannot be changed later.")
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		return same, err
	}
}
