package cli

func reconcileCommand() Command {
	return Command{
		Name: "reconcile", Args: "[ID...]",
		Summary: "check the site to learn whether uncertain writes happened",
		Doc: "A write is uncertain when it may have reached the site, but no clear reply came back. " +
			"With no id, it checks every uncertain plan. A write that is found ends `applied`. One that provably never landed ends `failed`, " +
			"and can be retried. Any other stays uncertain, and the command exits 5. It never sends a write.",
		Run: func(c *Call) error { return c.report(c.App.Applying.Reconcile(c.Ctx, c.Args), writeOutcome) },
	}
}
