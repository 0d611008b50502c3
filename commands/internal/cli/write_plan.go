package cli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// writePlanCommands has a command for each driver that declares one.
func writePlanCommands(drivers []*connectors.Declaration) (commands []Command) {
	for _, d := range drivers {
		if d.WritePlan == nil || d.WritePlan.Name == "" {
			continue
		}
		c := declaredCommand(d.WritePlan.Usage)
		c.Args = "[OPERATION] [KEY] [VALUE...] [NAME=VALUE...]"
		c.Doc = strings.TrimSpace(c.Doc + "\n\n" +
			"After the operation and the key, give the required inputs in order, and any others as `NAME=VALUE`." + verbHelp(d) + "\n\n" +
			"You can mix these values with `--set` and `--set-file`, or give the whole input with `--input` or `--input-file`. " +
			"Use a dot for a nested input, as in `labels.add=ui`, and repeat a name to make a list.")
		c.Flags = slices.Concat([]Flag{
			textFlag("operation", "the `OPERATION`, such as "+d.Operations[0].Name),
			textFlag("key", markValue(cmp.Or(d.WritePlan.KeyHelp, "the KEY of what is written, if the operation takes one"))),
			textFlag("input", "the input, as a `JSON` object"),
			textFlag("input-file", "read the input, in JSON or YAML, from a `FILE`, or from stdin if it is -"),
			listFlag("set", "set one input, as `NAME=VALUE`"),
			listFlag("set-file", "set one input to a file's text, as `NAME=FILE`; - is stdin"),
		}, termFlags(), []Flag{askFlag(), siteFlag()})
		if name := d.WritePlan.Query; name != "" {
			c.Flags = append(c.Flags, textFlag(name, "plan the write for every issue that this `QUERY` matches, as one change set; give no key"))
		}
		c.Operations = d.Operations
		c.Plans = func(words ...string) (ledger.Operation, bool) {
			op, _, err := leadingOperation(d, words)
			return op, err == nil
		}
		c.Run = func(c *Call) error { return runWritePlan(c, d) }
		if commands = append(commands, c); d.WritePlan.Alias != "" {
			c.Name, c.Summary = d.WritePlan.Alias, c.Summary+" (short for "+c.Name+")"
			commands = append(commands, c)
		}
	}
	return commands
}

// writeApplyCommands has the drivers' other names for apply.
func writeApplyCommands(drivers []*connectors.Declaration) (commands []Command) {
	for _, d := range drivers {
		if u := d.WriteApply; u != nil && u.Name != "" {
			c := applyCommand()
			c.Name, c.Summary, c.Doc = u.Name, u.Summary, u.Doc
			commands = append(commands, c)
		}
	}
	return commands
}

func runWritePlan(c *Call, d *connectors.Declaration) error {
	words, query := c.Args, d.WritePlan.Query
	if c.IsSet("operation") {
		words = slices.Concat([]string{c.String("operation")}, words)
	}
	if len(words) == 0 || words[0] == "" {
		return c.Usage("--operation is missing")
	}
	op, words, err := leadingOperation(d, words)
	if err != nil {
		return err
	}
	terms, err := c.Terms()
	if err = cmp.Or(err, c.refuseBlank(query)); err != nil {
		return err
	}
	flagged, err := c.flaggedAssignments()
	if err != nil {
		return err
	}
	// PowerShell splits JSON at its spaces once it has eaten the quotes, and the pieces are no values.
	if c.IsSet("input") && len(c.Args) > 0 {
		if _, err := inlineInput(c.String("input"), op); err != nil {
			return err
		}
	}
	p, err := readPhrase(d, op, words, c.IsSet("key") || c.IsSet(query), flagged)
	if err != nil {
		return err
	}
	if query != "" && strings.Contains(p.key, ",") && !strings.Contains(p.key, "://") {
		return c.Usage("a plan takes one key, not a list").WithHint("For several keys, give --%s in place of KEY.", query)
	}
	write := ledger.Step{Intent: ledger.Intent{Operation: op.Name, Key: cmp.Or(c.String("key"), p.key)}, Query: c.String(query)}
	if write.Input, err = c.operationInput(op, slices.Concat(p.assignments, flagged)); err != nil {
		return err
	}
	return c.reportOrAsk(app.PlanWrite(c.Ctx, c.App, d, write, terms))
}

func (c *Call) operationInput(op ledger.Operation, assignments []input.Assignment) (ledger.JSON, error) {
	inline, file := c.IsSet("input"), c.IsSet("input-file")
	switch {
	case inline && file, len(assignments) > 0 && (inline || file):
		return nil, c.Usage("give the input in one way: --input, --input-file, or values, --set and --set-file")
	case inline:
		return inlineInput(c.String("input"), op)
	case !file:
		return input.Build(op, assignments)
	}
	f, err := c.ReadFile(c.String("input-file"), userfile.MaxInput)
	if err != nil {
		return nil, err
	}
	return userfile.Input(f, op)
}

// inlineInput takes JSON only: YAML would find a meaning in what PowerShell
// leaves of it, and the wrong one.
func inlineInput(text string, op ledger.Operation) (ledger.JSON, error) {
	f, err := userfile.From("--input", strings.NewReader(text), userfile.MaxInput)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(f.Text), new(json.RawMessage)); err != nil {
		return nil, ledger.Errorf(ledger.InputInvalid, "--input is not valid JSON: %v", err).WithHint(strippedQuotesHint)
	}
	return userfile.Input(f, op)
}

func (c *Call) flaggedAssignments() (assignments []input.Assignment, _ error) {
	for _, flag := range []string{"set", "set-file"} {
		for _, text := range c.Strings(flag) {
			a, err := input.ParseAssignment(text)
			if err != nil {
				return nil, err
			}
			if a.Literal = flag == "set-file"; a.Literal {
				f, err := c.ReadFile(a.Value, userfile.MaxInput)
				if err != nil {
					return nil, err
				}
				// Editors end a file with a line feed, which is no part of a summary.
				a.Value = strings.TrimRight(f.Text, "\n")
			}
			assignments = append(assignments, a)
		}
	}
	return assignments, nil
}
