package cli

import (
	"github.com/planledger/planledger/commands/internal/gateway"
	"github.com/planledger/planledger/commands/internal/notify"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func notifyCommand() Command {
	return Command{
		Name:    "notify",
		Summary: "send Slack, Teams, ntfy, email or webhook alerts when a plan needs a person",
		Doc: "The endpoints are under `notify` in the config. A gateway does this itself, so run it for a solo ledger, or for a team with " +
			"no gateway. The ledger remembers how far each endpoint has been told, and any number of notifiers may run.\n\n" +
			"It prints its endpoints once it is ready. Logs go to stderr, as JSON Lines whenever the output is JSON.",
		Flags: []Flag{
			textFlag("url", "link each message to the page of the gateway at this `URL`"),
			boolFlag("test", "send each endpoint one test message, and exit"),
			textFlag("listen", "serve /metrics and /healthz on an `ADDRESS`, such as 127.0.0.1:9464"),
			logLevelFlag(),
		},
		Examples: []string{"planledger notify --test", "planledger notify --listen 127.0.0.1:9464"},
		Run:      runNotify,
	}
}

func runNotify(c *Call) error {
	log, err := c.Logger()
	if err != nil {
		return err
	}
	var page gateway.Origin
	if c.IsSet("url") {
		if page, err = gateway.ParseOrigin(c.String("url")); err != nil {
			return err
		}
	}
	n, err := notify.New(c.App, log)
	if err != nil {
		return err
	}
	listed := struct {
		Endpoints []notify.Listing `json:"endpoints"`
	}{n.Endpoints()}
	if len(listed.Endpoints) == 0 {
		path, _ := c.App.Settings.ConfigPath()
		return ledger.Errorf(ledger.SetupRequired, "no endpoint is set up, so there is nobody to notify").
			WithHint("Add one to %s, such as `notify: [{urlEnv: SLACK_URL}]`.", path)
	}
	list := func() error {
		return c.Print(listed, func(w *terminal.Writer) {
			for _, e := range listed.Endpoints {
				w.Printf("%s  %s  %s\n", e.Name, e.Service, prose.Join(e.On, "and"))
			}
			if c.Bool("test") {
				w.Printf("Each endpoint has accepted a test message.\n")
			}
		})
	}
	if c.Bool("test") {
		if err := n.Test(c.Ctx); err != nil {
			return err
		}
		return list()
	}
	running, err := n.Start(c.Ctx, notify.Options{Page: string(page), Metrics: c.String("listen")})
	if err != nil {
		return err
	}
	defer running.Stop()
	if err := list(); err != nil {
		return err
	}
	return running.Wait()
}
