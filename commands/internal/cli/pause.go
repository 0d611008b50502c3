package cli

func pauseCommand() Command {
	return Command{
		Name:    "pause",
		Summary: "stop all plans from being applied",
		Doc:     "Anyone may pause. A write that is already being sent finishes, and you can still make plans.",
		Flags:   []Flag{noteFlag()},
		Run:     func(c *Call) error { return c.printStatus(c.App.Governing.Pause(c.Ctx, c.String("note"))) },
	}
}

func resumeCommand() Command {
	return Command{
		Name:    "resume",
		Summary: "let plans be applied again after a pause",
		Doc:     "Only a person at a terminal can resume.",
		Flags:   []Flag{noteFlag()},
		Run:     func(c *Call) error { return c.printStatus(c.App.Governing.Resume(c.Ctx, c.String("note"))) },
	}
}
