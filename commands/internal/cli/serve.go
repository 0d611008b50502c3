package cli

import "github.com/planledger/planledger/commands/internal/app"

func serveCommand() Command {
	return Command{
		Name: "serve", Args: "FOLDER",
		Summary: "run one node of a team",
		Doc: "FOLDER is one that `team init` wrote. The node needs no Jira or Azure DevOps token. " +
			"On SIGINT or SIGTERM it finishes its commit, hands leadership to another node, and exits. " +
			"It exits with `LEDGER_DAMAGED` if its own copy of the ledger is damaged.\n\n" +
			"Logs go to stderr, as JSON Lines whenever the output is JSON.",
		Flags: []Flag{
			textFlag("listen", "serve /metrics and /healthz on an `ADDRESS`, such as 127.0.0.1:9464"),
			textFlag("bind", "take members and nodes on this `HOST`, such as 0.0.0.0, and not on the one given to team init"),
			logLevelFlag(),
		},
		Examples: []string{"planledger serve team/node-1 --listen 127.0.0.1:9464"},
		Run: func(c *Call) error {
			log, err := c.Logger()
			if err != nil {
				return err
			}
			return app.ServeNode(c.Ctx, app.NodeOptions{Dir: c.Args[0], Bind: c.String("bind"), Listen: c.String("listen"), Log: log})
		},
	}
}
