package cli

func queueCommand() Command {
	return Command{
		Name: "queue", Args: "ID...",
		Summary: "queue plans for a background applier to send",
		Doc:     "A queued plan expires after 24 hours, unless it was given a `--ttl`. If it needs approval, an applier sends it once it is approved.",
		Run:     func(c *Call) error { return c.report(c.App.Reviews.Queue(c.Ctx, c.Args), writeOutcome) },
	}
}
