package cli

func retryCommand() Command {
	return Command{
		Name: "retry", Args: "ID",
		Summary: "make a new plan from a failed or expired one",
		Doc: "The new plan is linked to the old one, and shows the remote as it is now. " +
			"For a change set, each failed or expired step gets a new plan. Nothing is sent.\n" +
			"If someone has since changed a field that the plan replaces, the retry is refused, and says who changed what. " +
			"A set's retry lists such steps, and leaves them out.",
		Flags: append([]Flag{boolFlag("overwrite", "plan the write even over someone's change to a field that it replaces")}, termFlags()...),
		Run: func(c *Call) error {
			terms, err := c.Terms()
			if err != nil {
				return err
			}
			return c.Report(c.App.Planning.Retry(c.Ctx, c.Args[0], terms, c.Bool("overwrite")))
		},
	}
}
