package cli

import (
	"time"

	"github.com/planledger/planledger/commands/internal/app"
)

func applyCommand() Command {
	return Command{
		Name: "apply", Args: "ID...",
		Summary: "send planned writes, each at most once",
		Doc: "It sends exactly what was planned, and never prompts. It checks that nothing has changed since planning, " +
			"claims the plan so that no other process can send it, sends it, and reads the result back. Applying a change set again carries on with what is left.\n\n" +
			"You can shorten an id to its last six or more characters. `-` reads ids, or the JSON that planning prints, from stdin.\n\n" +
			"A member of a team who is not an applier applies by queueing the plan and waiting for its outcome.",
		Flags: []Flag{textFlag("timeout", "wait at most this `DURATION` for a team's applier; by default 5m")},
		Run: func(c *Call) error {
			timeout, err := c.Duration("timeout", app.DefaultWait)
			if err != nil {
				return err
			}
			ids, err := c.ids()
			if err != nil {
				return err
			}
			return c.apply(ids, timeout)
		},
	}
}

func (c *Call) apply(ids []string, timeout time.Duration) error {
	progress, wipe := progressBar[int](c, "Applying")
	options := app.ApplyOptions{Progress: progress, Timeout: timeout}
	if !c.JSON {
		options.Paused = func() {
			c.Stderr.Printf("The ledger is paused. The plan is queued, and waits until a person runs `planledger resume`.\n")
		}
	}
	result := c.App.Applying.Apply(c.Ctx, ids, options)
	wipe()
	return c.report(result, writeOutcome)
}
