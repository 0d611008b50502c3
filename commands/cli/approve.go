package cli

func approveCommand() Command {
	return Command{
		Name: "approve", Args: "[ID...]",
		Summary: "agree to plans, or walk through all that wait",
		Doc: "Only a person at a terminal can approve, and no flag stands in. Approving sends nothing.\n\n" +
			"With no id this is the inbox. It shows each plan or change set that waits, oldest first, " +
			"to approve, to approve and apply or queue, to reject with a note, or to skip. " +
			"What is typed before a plan is on the screen is dropped.\n\n" +
			"With ids it asks no question, and shows what it has approved. To see each diff before you agree, add `--review`.",
		Flags: []Flag{noteFlag(), boolFlag("review", "show each of these plans and ask, as the inbox does")},
		Run: func(c *Call) error {
			if len(c.Args) == 0 || c.Bool("review") {
				return walkInbox(c)
			}
			result := c.App.Approve(c.Ctx, c.Args, c.String("note"))
			// The table of several plans has no diffs, and nobody should agree to a write and never see it.
			for _, p := range result.Plans {
				if !c.JSON && p.Error == nil {
					writePlan(c.Stdout, p)
					c.Stdout.Printf("\n")
				}
			}
			return c.Report(result)
		},
	}
}
