package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	urfave "github.com/urfave/cli/v2"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer

	OutScreen, ErrScreen terminal.Screen
}

// ExitStatus ends a command that has already said all that it has to say.
type ExitStatus int

func (s ExitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// EndSignals are those that ask the process to end, beside Ctrl-C. A hangup is
// one unless nohup has turned it off.
func EndSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

// Run runs one command line, and returns the exit status.
func Run(ctx context.Context, a *app.App, streams Streams, args []string) int {
	drivers := a.Settings.Drivers()
	commands := Commands(drivers)
	l := splitLine(commands, args)
	own := streams
	streams.Out, streams.Err = &stoppable{ctx: ctx, out: own.Out}, &stoppable{ctx: ctx, out: own.Err}
	c := &Call{
		Ctx: ctx, App: a, Args: l.args, Streams: streams, line: args, inherited: own,
		JSON:   l.has("json") || (!streams.OutScreen.Terminal && !l.has("text")),
		Stdout: terminal.NewWriter(streams.Out, streams.OutScreen),
		Stderr: terminal.NewWriter(streams.Err, streams.ErrScreen),
	}
	if l.has("json") && l.has("text") {
		_ = l.fail("--json and --text exclude each other")
	}
	if l.command != nil && l.command.OwnsStdout {
		c.JSON = false
	}
	switch clash := checkDrivers(drivers, commands); {
	case clash != nil:
		return c.finish(clash)
	case l.help && l.command != nil:
		commandHelp(c.Stdout, l.helpTopic())
		return 0
	case l.fault != nil:
		return c.finish(l.fault)
	case l.command == nil:
		groupHelp(c.Stdout, l.path, drivers)
		return 0
	}
	if err := a.KeepToSandbox(); err != nil {
		return c.finish(err)
	}
	a.Connection.Replaying = c.showReplay()
	return c.finish(c.run(l))
}

func (c *Call) run(l *line) error {
	parser := &urfave.App{
		Name: l.path, HideHelp: true, HideVersion: true, DisableSliceFlagSeparator: true,
		Writer: io.Discard, ErrWriter: io.Discard,
		ExitErrHandler: func(*urfave.Context, error) {},
		OnUsageError:   func(_ *urfave.Context, err error, _ bool) error { return l.fail("%v", err) },
		Action: func(flags *urfave.Context) error {
			if c.flags = flags; flags.Bool("help") {
				commandHelp(c.Stdout, l.helpTopic())
				return nil
			}
			return l.command.Run(c)
		},
	}
	for _, f := range l.known() {
		parser.Flags = append(parser.Flags, f)
	}
	return parser.RunContext(c.Ctx, append([]string{l.path}, l.flags...))
}

// finish reports the error, if there is one, and gives the exit status.
func (c *Call) finish(err error) int {
	if status, ok := errors.AsType[ExitStatus](err); ok {
		return int(status)
	}
	if err == nil {
		return 0
	}
	failed := app.Failure(err)
	secret.MaskAll(c.App.Masker(c.line...), failed.Error)
	// After one document, a second would break whoever parses the first.
	if !c.JSON || c.printed || c.PrintJSON(failed) != nil {
		writeError(c.Stderr, failed.Error)
	}
	return failed.Error.Code.Exit()
}

func writeError(w *terminal.Writer, e *ledger.Error) {
	// A log is searched line by line, so nothing in one is wrapped.
	if !w.Terminal {
		_, _ = fmt.Fprintf(w, "Error: %s\nHint:  %s\n", describeError(e), e.Hint)
		return
	}
	w.Hang(terminal.Red.Of("Error: "), terminal.Plain.Of(describeError(e)))
	w.Hang(terminal.Dim.Of("Hint:  "), terminal.Plain.Of(e.Hint))
}

// showReplay gives a host that takes long to start a bar.
func (c *Call) showReplay() func(done, total uint64) {
	set, wipe := progressBar[uint64](c, "Reading the ledger")
	return func(done, total uint64) {
		if set(done, total); done >= total {
			wipe()
		}
	}
}
