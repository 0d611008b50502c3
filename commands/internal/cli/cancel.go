package cli

func cancelCommand() Command {
	return Command{
		Name: "cancel", Args: "ID...",
		Summary: "cancel plans before they are sent",
		Flags:   []Flag{noteFlag()},
		Run: func(c *Call) error {
			return c.report(c.App.Reviews.Cancel(c.Ctx, c.Args, c.String("note")), writeOutcome)
		},
	}
}

func noteFlag() Flag { return textFlag("note", "`TEXT` to record in the audit log") }
