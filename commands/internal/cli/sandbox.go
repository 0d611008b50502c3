package cli

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/sandbox"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func sandboxCommand(drivers []*connectors.Declaration) Command {
	var simulated []string
	for _, d := range app.Simulated(drivers) {
		simulated = append(simulated, cmp.Or(d.Sandbox.About, d.Title))
	}
	return Command{
		Name: "sandbox", Args: "[-- COMMAND...]",
		Summary: "try it on simulators, with a throwaway ledger",
		Doc: "It serves a simulated " + prose.Join(simulated, "and") + " on loopback. " +
			"With a command, it runs that command against them and exits with its status. " +
			"Without one, it prints the environment to use and serves until it is interrupted.\n\n" +
			"Your own ledger, config, team, keychain and tokens are out of its reach, even if a shell exports them again. " +
			"It refuses a connector that has no simulator, and any site or team on another machine. Everything is deleted when it ends.",
		Flags:    []Flag{textFlag("listen", "serve the simulated Jira on this `ADDRESS` too, for other machines or containers; its token is no secret")},
		Examples: []string{"planledger sandbox -- bash", "planledger sandbox -- planledger mcp"},
		Run: func(c *Call) error {
			box, err := sandbox.Start(c.App.Settings)
			if err != nil {
				return err
			}
			defer func() {
				if err := box.Close(); err != nil {
					c.Stderr.Printf("Could not clear the sandbox away: %v\n", err)
				}
			}()
			if c.IsSet("listen") {
				if err := box.Share(c.String("listen")); err != nil {
					return c.Usage("cannot serve the simulated Jira: %v", err)
				}
			}
			if len(c.Args) > 0 {
				return c.runInSandbox(box)
			}
			return c.serveSandbox(box)
		},
	}
}

func (c *Call) serveSandbox(box *sandbox.Sandbox) error {
	err := c.Print(struct {
		Env    map[string]string `json:"env"`
		Script string            `json:"script"`
	}{box.Env, box.Script}, func(w *terminal.Writer) {
		for _, site := range box.Sites {
			w.Field(strings.Fields(site.Driver.Title)[0], site.URL)
		}
		w.Printf("\nIn another shell, run:\n\n  . %s\n", box.Script)
		for _, site := range box.Sites {
			if try := site.Driver.Sandbox.Try; try != "" {
				w.Printf("  %s\n", try)
			}
		}
		w.Printf("\nCtrl-C ends the sandbox and deletes its ledger.\n")
	})
	if err == nil {
		<-c.Ctx.Done()
	}
	return err
}

func (c *Call) runInSandbox(box *sandbox.Sandbox) error {
	// A terminal sends Ctrl-C to the command itself, and a shell outlives it.
	ctx := c.Ctx
	if c.Streams.OutScreen.Terminal {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(context.WithoutCancel(ctx), EndSignals()...)
		defer stop()
	}
	cmd := box.Command(ctx, c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.inherited.In, c.inherited.Out, c.inherited.Err
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return ExitStatus(128 + int(status.Signal()))
		}
		return ExitStatus(exit.ExitCode())
	}
	if err != nil && cmd.ProcessState == nil {
		return ledger.Errorf(ledger.InputInvalid, "cannot run %s: %v", c.Args[0], err).WithHint("Check the command that follows --.")
	}
	return nil
}
