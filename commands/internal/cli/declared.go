package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/mcp"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// siteFlag is on each command that reads or plans.
func siteFlag() Flag {
	return textFlag("site", "the `SITE`, as named in config.yaml; by default the site of a pasted URL, or else your default site")
}

// site reads [siteFlag].
func (c *Call) site() (string, error) {
	return strings.TrimSpace(c.String("site")), c.refuseBlank("site")
}

func declaredCommand(u connectors.Usage) Command {
	return Command{Name: u.Name, Summary: u.Summary, Doc: u.Doc, Examples: u.Examples}
}

// driverSections has the commands that the drivers declare, but for their write-plan and write-apply.
func driverSections(drivers []*connectors.Declaration) (sections []Section) {
	for _, d := range drivers {
		section := Section{Title: d.Heading}
		for _, action := range d.Actions {
			if action.Name != "" {
				section.Commands = append(section.Commands, actionCommand(d, action))
			}
		}
		sections = append(sections, section)
	}
	return sections
}

func actionCommand(d *connectors.Declaration, action connectors.Action) Command {
	command, fields := declaredCommand(action.Usage), requestFields(action)
	for _, f := range fields {
		if f.flag == "" {
			command.Args = f.Tag.Get("arg")
		} else {
			command.Flags = append(command.Flags, f.asFlag(action.Defaults))
		}
	}
	run := (*Call).answer
	if action.Effect == connectors.Plans {
		run, command.Flags = (*Call).planAndAsk, append(command.Flags, termFlags()...)
	}
	command.Flags = append(command.Flags, siteFlag())
	command.Run = func(c *Call) (err error) {
		task := app.Task{Driver: d, Action: action}
		if task.Site, err = c.site(); err != nil {
			return err
		}
		if task.Arguments, err = c.request(action, fields); err != nil {
			return err
		}
		return run(c, task)
	}
	return command
}

// answer makes a read or a download, and prints what it gives.
func (c *Call) answer(task app.Task) error {
	bar := c.Stderr.Progress("Downloading")
	bar.Unit = func(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
	task.Progress = bar.Set
	answer, err := task.Answer(c.Ctx, c.App)
	bar.Close()
	if err != nil {
		return err
	}
	err = c.Print(answer, func(w *terminal.Writer) {
		if task.View != nil {
			task.View(w, answer)
		} else {
			w.Outline(ledger.MustJSON(answer))
		}
	})
	if verdict, ok := answer.(connectors.Verdict); ok && err == nil && verdict.Exit() != 0 {
		return ExitStatus(verdict.Exit())
	}
	return err
}

// planAndAsk plans a write and, for a person who says yes, approves and applies it.
func (c *Call) planAndAsk(task app.Task) error {
	terms, err := c.Terms()
	if err != nil {
		return err
	}
	planned := task.Plan(c.Ctx, c.App, terms)
	// In a team nobody approves their own plan.
	team, _ := c.App.Settings.Team()
	person := c.dialogue()
	if planned.Plan == nil || planned.Status != ledger.AwaitingApproval || person == nil || team != "" {
		return c.Report(planned)
	}
	writePlan(person.Writer, planned.Plan)
	person.Printf("\n")
	yes, err := person.Confirm("Approve and send it?")
	if person.Printf("\n"); err != nil {
		return planned.Error
	}
	ids := []string{string(planned.PlanID)}
	if !yes {
		return cmp.Or(c.App.Reviews.Reject(c.Ctx, ids, "").Err(), error(ledger.Errorf(ledger.PlanClosed, "plan %s is rejected, and nothing was sent", planned.PlanID).
			WithHint("Run the command again for a new plan.").WithDetails(ledger.Details{PlanID: planned.PlanID, Status: ledger.Rejected})))
	}
	if approved := c.App.Reviews.ApproveShown(c.Ctx, planned.Plan, "", false); approved.Error != nil || approved.Queued {
		return c.Report(approved)
	}
	return c.apply(ids, app.DefaultWait)
}

// checkDrivers refuses a program in which two parts want one name.
func checkDrivers(drivers []*connectors.Declaration, commands []Command) error {
	var clashes app.Clashes
	clashes.ClaimSettings(drivers)
	mcp.ClaimTools(&clashes, drivers)
	for _, word := range append(children(Commands(nil), ""), "help") {
		clashes.Claim("command", word, app.Itself)
	}
	for _, d := range drivers {
		named := slices.DeleteFunc(d.Usages(), func(u connectors.Usage) bool { return u.Name == "" })
		if len(named) > 0 {
			clashes.Claim("command", d.Word, d.Title)
		}
		for _, u := range named {
			clashes.Claim("command", u.Name, d.Title)
		}
	}
	for _, c := range commands {
		for _, f := range slices.Concat(globalFlags(), c.Flags) {
			clashes.Claim("flag", "--"+f.Names()[0]+" of "+c.Name, "that command")
		}
	}
	return clashes.Err()
}
