package cli

import (
	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
)

func hostCommand() Command {
	return Command{
		Name:    app.HostCommand,
		Summary: "run the solo host, which other commands start by themselves",
		Hidden:  true, OwnsStdout: true,
		Run: func(c *Call) error { return c.App.SoloHost.ServeSolo(c.Ctx) },
	}
}

func stopCommand() Command {
	return Command{
		Name:    "stop",
		Summary: "stop the background process that serves your own ledger",
		Doc:     "It returns once that process, the host, has closed the ledger's files. The next command that needs the ledger starts another.",
		Run: func(c *Call) error {
			stopped, err := c.App.SoloHost.Stop(c.Ctx)
			if err != nil {
				return err
			}
			return c.Print(stopped, func(w *terminal.Writer) { w.Printf("The host of %s is stopped\n", stopped.Home) })
		},
	}
}
