package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func selfTestCommand() Command {
	return Command{
		Name: "selftest", Summary: "check that planledger works on your own site",
		Doc: "It says what it will write, and asks. It then makes scratch issues, tries each operation on them through a " +
			"throwaway ledger, loses one reply on purpose, and closes them. It touches no other issue, and no sprint or version. " +
			"Pipelines are only read and previewed. Your ledger's pause and deny rules apply.\n\n" +
			"Each check is `held`, `differs` or `skipped`. The exit status is 1 if any differs. " +
			"Outside the sandbox, only a person at a terminal can let it write.",
		Flags: []Flag{
			textFlag("project", "the `KEY` of the bound project to make the scratch issues in"),
			textFlag("site", "test only the site with this `NAME`; by default, each default site that is set up"),
			textFlag("create", "a `JSON` object with the scratch issues' type, and any fields that the project requires"),
			textFlag("report", "write the results to this `FILE`, with no token, name or text, to attach to a bug report"),
			boolFlag("yes", "do not ask"),
		},
		Examples: []string{
			"planledger selftest --project ENG",
			"planledger selftest --project ENG --report selftest.json",
			`planledger selftest --project ENG --create '{"issueType": "Bug", "components": ["API"]}'`,
			"planledger selftest --site ado",
		},
		Run: runSelfTest,
	}
}

func runSelfTest(c *Call) error {
	site, err := c.site()
	if err = cmp.Or(err, c.refuseBlank("project"), c.refuseBlank("create"), c.refuseBlank("report")); err != nil {
		return err
	}
	request := connectors.TrialRequest{Project: strings.TrimSpace(c.String("project")), Create: ledger.JSON(c.String("create"))}
	test, err := c.App.NewSelfTest(c.Ctx, site, request)
	if err != nil {
		return err
	}
	if err := c.agreeTo(test); err != nil {
		return err
	}
	// A report that cannot be saved is found out before anything is written.
	var report *os.File
	if c.IsSet("report") {
		if report, err = os.Create(c.App.Settings.Absolute(c.String("report"))); err != nil {
			return c.Usage("the report cannot be written: %v", err)
		}
		defer report.Close()
	}
	outcome := test.Run(c.Ctx, func(what string) { c.Stderr.Printf("Made %s.\n", what) })
	if report != nil {
		outcome.Error = cmp.Or(outcome.Error, app.Failure(saveReport(report, outcome.Report())).Error)
	}
	switch err := c.Print(outcome, func(w *terminal.Writer) { writeSelfTest(w, outcome, c.String("report")) }); {
	case err != nil:
		return err
	case outcome.Error != nil:
		return outcome.Error
	case outcome.Count(connectors.Differs) > 0:
		return ExitStatus(1)
	}
	return nil
}

func saveReport(file *os.File, report app.SelfTestReport) error {
	data, err := terminal.JSON(report, true)
	if err == nil {
		_, err = file.Write(data)
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return ledger.Errorf(ledger.InputInvalid, "the report cannot be written: %v", err).WithHint("Give --report another file.")
	}
	return nil
}

// agreeTo says what the test will do, and gets a person's yes to its writes. The sandbox reaches no real site, so there
// a script may run it.
func (c *Call) agreeTo(test *app.SelfTest) error {
	person, screen := c.dialogue(), c.Stderr
	if person != nil {
		screen = person.Writer
	} else if test.Writes && c.App.Settings.Getenv(settings.SandboxVar) == "" {
		return c.App.Settings.ExplainNoPerson(ledger.Errorf(ledger.ApprovalRequired, "only a person can let a self-test write").
			WithHint("Ask a person to run this command in a terminal."))
	}
	for _, intention := range test.Intentions {
		screen.Block("", terminal.Plain.Of(intention))
		screen.Printf("\n")
	}
	if person == nil || !test.Writes || c.Bool("yes") {
		return nil
	}
	if yes, err := person.Confirm("Go ahead?"); err != nil || !yes {
		return ledger.Errorf(ledger.ApprovalRequired, "the self-test was not agreed to, and nothing was written").
			WithHint("Run the command again, and answer y.")
	}
	return nil
}

func writeSelfTest(w *terminal.Writer, outcome app.SelfTested, report string) {
	styles := map[connectors.TrialResult]terminal.Style{
		connectors.Held: terminal.Green, connectors.Skipped: terminal.Yellow, connectors.Differs: terminal.Red,
	}
	w.Printf("\n")
	for _, check := range outcome.Checks {
		w.Printf("%s %s\n", styles[check.Result].Of(fmt.Sprintf("%-8s", check.Result)), check.Name)
		if check.Result != connectors.Held {
			w.Block("         ", terminal.Plain.Of(check.Detail))
		}
		if check.Cause != "" {
			w.Block("         ", terminal.Dim.Of(check.Cause))
		}
	}
	w.Printf("\n")
	w.Field("Checks", fmt.Sprintf("%d held, %d different, %d skipped",
		outcome.Count(connectors.Held), outcome.Count(connectors.Differs), outcome.Count(connectors.Skipped)))
	if len(outcome.Closed) > 0 {
		w.Field("Closed", strings.Join(outcome.Closed, ", "))
	}
	if len(outcome.Left) > 0 {
		w.Field("Left", strings.Join(outcome.Left, ", ")+"\nstill open, for you to close or delete")
	}
	if report != "" {
		w.Field("Report", report)
	}
}

// selfTestLine is the command that tests what setup has just saved, or "" if none can.
func selfTestLine(sites []settings.Site, drivers []*connectors.Declaration, name string) (line string) {
	for _, site := range sites {
		test := site.Driver.SelfTest
		switch saved := name == "" && !site.Named || strings.EqualFold(site.Name, name); {
		case !saved || !slices.Contains(drivers, site.Driver) || site.Address() == "" || test.Run == nil:
		case test.Writes == nil:
			line = "planledger selftest --site " + site.Name
		case site.ProjectKeys != nil && len(site.ProjectKeys()) > 0:
			if line = "planledger selftest --project " + site.ProjectKeys()[0]; site.Named {
				line += " --site " + site.Name
			}
			return line
		}
	}
	return line
}
