package cli

import (
	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/projections"
)

func listCommand() Command {
	return Command{
		Name:    "list",
		Summary: "list plans, newest first",
		Flags: []Flag{
			listFlag("state", "only plans in this `STATE`; open means all that have not ended, and planned includes queued"),
			textFlag("key", "only plans on the issue with this `KEY` or URL"),
			textFlag("site", "only plans on this `SITE`, by its name or base URL"),
			textFlag("operation", "only plans of this `OPERATION`"),
			textFlag("actor", "only plans by this `ACTOR` or label"),
			textFlag("since", "only plans made since a `TIME`, such as 2h, yesterday or 2026-03-01"),
			textFlag("until", "only plans made until a `TIME`"),
			textFlag("contains", "only plans that contain this `TEXT`"),
			textFlag("set", "only the steps of the change set with this `ID`"),
			boolFlag("sets", "list change sets instead of plans"),
			intFlag("limit", projections.DefaultLimit, "at most `N` plans"),
			textFlag("cursor", "continue from the `CURSOR` of an earlier page"),
		},
		Examples: []string{"planledger list --state open", "planledger list --key ENG-1 --since yesterday"},
		Run: func(c *Call) error {
			result := c.App.Queries.List(c.Ctx, app.ListRequest{
				States: c.Strings("state"), Key: c.String("key"), Site: c.String("site"), Operation: c.String("operation"),
				Actor: c.String("actor"), Since: c.String("since"), Until: c.String("until"), Text: c.String("contains"),
				Set: c.String("set"), Sets: c.Bool("sets"), Limit: c.Int("limit"), Cursor: c.String("cursor"),
			})
			err := c.Report(result)
			if !c.JSON && result.Cursor != "" {
				c.Stdout.Printf("\nFor more, add --cursor %s\n", result.Cursor)
			}
			return err
		},
	}
}
