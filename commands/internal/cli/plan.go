package cli

import "github.com/planledger/planledger/commands/internal/userfile"

func planCommand() Command {
	return Command{
		Name: "plan", Args: "FILE|-",
		Summary: "plan a change set: many steps, one id",
		Doc: "The file is a list of steps in JSON or YAML, each with an `operation`, a `key` and an `input`. " +
			"`@name` stands for the issue that the step with `id: name` creates. Nothing is sent.",
		Flags:    append(termFlags(), askFlag(), textFlag("site", "the `SITE` of each step that names none")),
		Examples: []string{"planledger plan triage.yaml --reason \"Weekly triage\""},
		Run: func(c *Call) error {
			terms, err := c.Terms()
			if err != nil {
				return err
			}
			f, err := c.ReadFile(c.Args[0], userfile.MaxChangeSet)
			if err != nil {
				return err
			}
			steps, err := userfile.StepsFor(f, c.App.Drivers, terms.Site)
			if err != nil {
				return err
			}
			result := c.App.Planning.PlanSet(c.Ctx, steps, terms)
			if result.Error != nil {
				return f.Blame(result.Error)
			}
			return c.reportOrAsk(result)
		},
	}
}
