package cli

import "github.com/planledger/planledger/commands/internal/app"

func waitCommand() Command {
	return Command{
		Name: "wait", Args: "ID...",
		Summary: "wait for plans to finish",
		Doc: "It follows automatic retries, and exits 0 only if every plan is applied. " +
			"A wait for a queued plan that times out exits 5, since the write may yet happen, and says what holds it up.\n\n" +
			"A plan that is not queued is sent only by `apply`. While it awaits approval, a wait that times out exits 4. " +
			"Its approval ends the wait with exit 3, and the next step is `apply`.",
		Flags: []Flag{textFlag("timeout", "wait at most this `DURATION`; by default 5m")},
		Run: func(c *Call) error {
			timeout, err := c.Duration("timeout", app.DefaultWait)
			if err != nil {
				return err
			}
			return c.report(c.App.Outcomes.Wait(c.Ctx, c.Args, timeout), writeOutcome)
		},
	}
}
