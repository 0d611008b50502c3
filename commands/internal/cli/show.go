package cli

import "io"

func showCommand() Command {
	return Command{
		Name: "show", Args: "ID",
		Summary: "show a plan or a change set, and its events",
		Doc: "It names the approver, the rule and any note. For an uncertain plan it says what was seen, " +
			"where to look and what to run. It exits 0 whatever the plan's state.",
		Flags: []Flag{textFlag("save", "also save the file that the plan sends, as `FILE`"), overwriteFlag()},
		Run: func(c *Call) error {
			if err := c.refuseBlank("save"); err != nil {
				return err
			}
			shown := c.App.Queries.Show(c.Ctx, c.Args[0])
			if path := c.String("save"); path != "" && shown.Error == nil {
				err := c.createFile(path, func(to io.Writer) error { return c.App.Queries.WriteFileOf(c.Ctx, shown.PlanID, to) })
				if err != nil {
					return err
				}
			}
			return c.Report(shown)
		},
	}
}
