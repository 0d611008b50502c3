package cli

func approveCommand() Command {
	return Command{
		Name: "approve", Args: "[ID...]",
		Summary: "review plans that need approval, and approve them",
		Doc: "It shows each plan or change set that you name or, with no id, all that wait, oldest first. " +
			"It then asks whether to approve, to approve and apply or queue, to reject with a note, or to skip. " +
			"What is typed before a plan is on the screen is dropped.\n\n" +
			"Only a person at a terminal can approve, and no flag gets around that. " +
			"An applier sends a queued plan as soon as it is approved. Any other plan waits for `apply`.",
		Flags: []Flag{noteFlag(), boolFlag("yes", "approve the named plans without the question; it still needs a person")},
		Run: func(c *Call) error {
			switch named := len(c.Args) > 0; {
			case !named && c.Bool("yes"):
				return c.Usage("--yes needs the ids of the plans to approve")
			// Whoever is no person cannot be asked. The ledger refuses them, and names the plan.
			case named && (c.Bool("yes") || !c.App.Settings.Person()):
				return approveUnasked(c)
			}
			return walkInbox(c)
		},
	}
}

func approveUnasked(c *Call) error {
	result := c.App.Reviews.Approve(c.Ctx, c.Args, c.String("note"))
	// The table of several plans has no diffs, and nobody should agree to a write and never see it.
	for _, p := range result.Plans {
		if !c.JSON && p.Error == nil {
			writePlan(c.Stdout, p)
			c.Stdout.Printf("\n")
		}
	}
	return c.Report(result)
}
