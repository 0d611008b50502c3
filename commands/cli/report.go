package cli

import (
	"github.com/planledger/planledger/commands/app"
	"github.com/planledger/planledger/commands/terminal"
)

// Report prints a result, and ends the command with the result's exit status.
func (c *Call) Report(r app.Result) error { return c.report(r, writePlan) }

// report lets the command choose the view of a lone plan.
func (c *Call) report(r app.Result, view func(*terminal.Writer, *app.Plan)) error {
	if r.Plan == nil && r.Plans == nil {
		return r.Err()
	}
	err := c.Print(r, func(w *terminal.Writer) {
		if r.Plan != nil {
			view(w, r.Plan)
		} else {
			writePlans(w, r.Plans)
		}
	})
	// What became of the plans decides the status, even if stdout is gone: exit 1
	// would say that nothing was written.
	if err != nil {
		c.Stderr.Printf("Could not write the output: %v\n", err)
	}
	switch {
	case r.Error == nil:
		return nil
	case c.JSON && err == nil:
		return ExitStatus(r.Error.Code.Exit())
	}
	c.Stderr.Printf("\n")
	return r.Error
}

// progressBar is a bar on stderr, and the function that wipes it before any other output.
func progressBar[Amount int | uint64](c *Call, label string) (set func(done, total Amount), wipe func()) {
	bar := c.Stderr.Progress(label)
	return func(done, total Amount) { bar.Set(int64(done), int64(total)) }, bar.Close
}
