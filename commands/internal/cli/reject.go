package cli

func rejectCommand() Command {
	return Command{
		Name: "reject", Args: "ID...",
		Summary: "reject plans, with a note for their author",
		Flags:   []Flag{noteFlag()},
		Run: func(c *Call) error {
			return c.report(c.App.Reviews.Reject(c.Ctx, c.Args, c.String("note")), writeOutcome)
		},
	}
}
