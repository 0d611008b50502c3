package cli

import (
	"fmt"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/terminal"
)

func doctorCommand() Command {
	return Command{
		Name:    "doctor",
		Summary: "check the settings, the ledger and each site",
		Doc: "It shows each setting with its source, and says what to do about each failure. It writes to no remote. " +
			"The exit status is that of the first failure. Warnings do not affect it.",
		Run: func(c *Call) error { return c.printCheckup(c.App.Doctor(c.Ctx)) },
	}
}

func (c *Call) printCheckup(checkup app.Checkup) error {
	err := c.Print(checkup, func(w *terminal.Writer) {
		for _, s := range checkup.Settings {
			label, source := terminal.Dim.Of(fmt.Sprintf("%-17s", s.Name)), terminal.Dim.Of("("+s.Source+")")
			if terminal.Width(label.Text+s.Value+source.Text)+2 <= w.Columns {
				w.Printf("%s %s %s\n", label, s.Value, source)
			} else {
				w.Printf("%s %s\n%17s %s\n", label, s.Value, "", source)
			}
		}
		if len(checkup.Settings) > 0 {
			w.Printf("\n")
		}
		writeChecks(w, checkup.Checks)
	})
	if err == nil && checkup.Error != nil {
		return ExitStatus(checkup.Error.Code.Exit())
	}
	return err
}

func writeChecks(w *terminal.Writer, checks []connectors.Check) {
	styles := map[connectors.CheckStatus]terminal.Style{
		connectors.CheckOK: terminal.Green, connectors.CheckWarning: terminal.Yellow, connectors.CheckFailed: terminal.Red,
	}
	for _, check := range checks {
		w.Hang(styles[check.Status].Of(fmt.Sprintf("%-8s %-8s ", check.Status, check.Name)), terminal.Plain.Of(check.Message))
		if check.Hint != "" {
			w.Block(fmt.Sprintf("%18s", ""), terminal.Cyan.Of(check.Hint))
		}
	}
}
