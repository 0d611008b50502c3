package cli

import (
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
)

const maxConcurrency = 4096

func applierCommand() Command {
	return Command{
		Name:    "applier",
		Summary: "apply queued plans, as a service",
		Doc: "Any number of appliers may run. Each takes plans only for the sites that it has a token for, and reconciles uncertain ones. " +
			"On SIGINT or SIGTERM it finishes and records the writes in progress, then exits.\n\n" +
			"Logs go to stderr, as JSON Lines whenever the output is JSON. When it exits it prints its counts and, " +
			"with `--drain`, what is blocked and why. A plan that fails does not change its exit status. " +
			"A drain that gives up on a site finishes the others, and then exits with that site's error.",
		Flags: []Flag{
			intFlag("concurrency", applier.DefaultConcurrency, "work on `N` plans at once for each site"),
			boolFlag("drain", "exit when nothing more can run, and list what is blocked"),
			textFlag("listen", "serve /metrics and /healthz on an `ADDRESS`, such as 127.0.0.1:9464"),
			logLevelFlag(),
		},
		Run: runApplier,
	}
}

func runApplier(c *Call) error {
	if n := c.Int("concurrency"); n < 1 || n > maxConcurrency {
		return c.Usage("--concurrency must be between 1 and %d", maxConcurrency)
	}
	log, err := c.Logger()
	if err != nil {
		return err
	}
	served, err := c.App.Applying.ServeQueue(c.Ctx, app.ServeOptions{
		Concurrency: c.Int("concurrency"), Drain: c.Bool("drain"), Listen: c.String("listen"), Log: log,
	})
	if err != nil {
		return err
	}
	if len(served.Blocked) < served.BlockedTotal {
		log.Warn("not all blocked plans are listed",
			"listed", len(served.Blocked), "total", served.BlockedTotal, "next", "planledger list --state open")
	}
	err = c.Print(served, func(w *terminal.Writer) {
		w.Printf("%d applied, %d failed, %d uncertain, %d blocked.\n",
			served.Counts[ledger.Applied], served.Counts[ledger.Failed], served.Counts[ledger.Uncertain], served.BlockedTotal)
		for _, blocked := range served.Blocked {
			w.Printf("\n%s  %s\n", blocked.PlanID, styleOf(blocked.Status).Of(string(blocked.Status)))
			if blocked.Reason != nil {
				w.Block("  ", terminal.Plain.Of(describeError(blocked.Reason)+"\n"+blocked.Reason.Hint))
			}
		}
		if more := served.BlockedTotal - len(served.Blocked); more > 0 {
			w.Printf("\nAnd %d more: planledger list --state open\n", more)
		}
	})
	if served.Error == nil {
		return err
	}
	return c.endWith(served.Error, err == nil)
}

func logLevelFlag() Flag {
	return textFlag("log-level", "log from this `LEVEL` up: debug, info (the default), warn or error")
}

// Logger logs to stderr, in the form of the output, at the [logLevelFlag].
func (c *Call) Logger() (*slog.Logger, error) {
	var level slog.Level
	if c.IsSet("log-level") && level.UnmarshalText([]byte(c.String("log-level"))) != nil {
		return nil, c.Usage("--log-level must be debug, info, warn or error")
	}
	// Ctrl-C ends the reader of "applier 2>&1 | tee" first. The next line of the
	// log must not then kill a process that has writes out.
	signal.Ignore(syscall.SIGPIPE)
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: c.App.Masker().MaskAttr}
	if c.JSON {
		return slog.New(slog.NewJSONHandler(terminal.JSONLines{Out: c.Streams.Err}, options)), nil
	}
	return slog.New(slog.NewTextHandler(c.Stderr, options)), nil
}
