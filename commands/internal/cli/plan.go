package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

func planCommand() Command {
	return Command{
		Name: "plan", Args: "FILE|-",
		Summary: "plan many writes from a file, as one change set",
		Doc: "The file is a list of steps in JSON or YAML, each with an `operation`, a `key` and an `input`. " +
			"`@name` stands for the issue that the step with `id: name` creates. Nothing is sent.\n\n" +
			"A CSV file has a row for each issue: one with a Key is edited, and one without is created. " +
			"An empty cell changes nothing, and `null` clears a field. " +
			"Where the sheet has Updated, a row whose issue has changed since is left out and listed.",
		Flags: append(termFlags(), askFlag(),
			textFlag("site", "the `SITE` of each step that names none"),
			boolFlag("csv", "read the file as CSV, whatever its name"),
			textFlag("dates", "the `ORDER` of a sheet's dates such as 03/04/2026: day-first or month-first"),
			boolFlag("overwrite", "keep a sheet's rows whose issues have changed since their Updated")),
		Examples: []string{"planledger plan triage.yaml --reason \"Weekly triage\"", "planledger plan backlog.csv --ask"},
		Run:      runPlan,
	}
}

func runPlan(c *Call) error {
	terms, err := c.Terms()
	if err != nil {
		return err
	}
	extension := strings.ToLower(filepath.Ext(c.Args[0]))
	isSheet := c.Bool("csv") || slices.Contains([]string{".csv", ".tsv", ".tab"}, extension)
	options := app.SheetOptions{Dates: connectors.DateOrder(c.String("dates")), Overwrite: c.Bool("overwrite")}
	switch {
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, extension):
		return c.Usage("%s is a workbook: save its sheet as CSV in UTF-8, and plan that", c.Args[0])
	case !isSheet && options != (app.SheetOptions{}):
		return c.Usage("--dates and --overwrite are for a CSV file")
	case c.IsSet("dates") && options.Dates != connectors.DayFirst && options.Dates != connectors.MonthFirst:
		return c.Usage("--dates takes %s or %s", connectors.DayFirst, connectors.MonthFirst)
	}
	f, err := c.ReadFile(c.Args[0], userfile.MaxChangeSet)
	if err != nil {
		return err
	}
	if isSheet {
		return c.reportOrAsk(c.App.Planning.PlanSheet(c.Ctx, f, options, terms))
	}
	steps, err := userfile.StepsFor(f, c.App.Drivers, terms.Site)
	if e := ledger.AsError(err); e != nil && c.Args[0] == "-" {
		return e.WithHint("%s For a CSV file, add --csv.", e.Hint)
	} else if err != nil {
		return err
	}
	result := c.App.Planning.PlanSet(c.Ctx, steps, terms)
	if result.Error != nil {
		return f.Blame(result.Error)
	}
	return c.reportOrAsk(result)
}
