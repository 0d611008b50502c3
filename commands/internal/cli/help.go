package cli

import (
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// entry is a term and its meaning, in help or in the reference.
type entry struct{ term, meaning string }

func groupHelp(w *terminal.Writer, group string, drivers []*connectors.Declaration) {
	prefix := strings.TrimLeft(group+" ", " ")
	if group == "" {
		w.Block("", terminal.Plain.Of("Plan a "+app.Titles(drivers, "or")+" write, preview it, and apply it once.\n"+
			"A plan is a saved write that has not been sent. The ledger records every plan and its result.\n"))
	}
	w.Printf("Usage: planledger %sCOMMAND [flags]\n", prefix)
	if group == "" {
		writeEntries(w, "Start here", firstSteps(drivers), 22)
	}
	for _, section := range Sections(drivers) {
		var entries []entry
		for _, c := range section.Commands {
			if !c.Hidden && strings.HasPrefix(c.Name, prefix) {
				entries = append(entries, entry{c.Name, c.Summary})
			}
		}
		writeEntries(w, section.Title, entries, 22)
	}
	writeEntries(w, "Flags", flagEntries(globalFlags()), 22)
	if group == "" {
		w.Printf("\nFor a command's flags and examples: planledger COMMAND --help\n")
	}
}

// firstSteps are the commands that a newcomer needs, in order, without those that this program lacks.
func firstSteps(drivers []*connectors.Declaration) []entry {
	commands := Commands(drivers)
	return slices.DeleteFunc([]entry{
		{"demo", "see it work, with no account"},
		{"setup", "connect your site, or an agent"},
		{"jira search", `find issues: planledger jira search "project = ENG"`},
		{"jira plan", `preview a write: planledger jira plan move ENG-1 Done`},
		{"apply", "send what you planned: planledger apply ID"},
	}, func(step entry) bool {
		return !slices.ContainsFunc(commands, func(c Command) bool { return c.Name == step.term })
	})
}

func commandHelp(w *terminal.Writer, c Command) {
	w.Block("", terminal.Plain.Of(terminal.Sentence(c.Summary)+"\n"))
	w.Printf("Usage: %s\n", c.usage())
	if c.Doc != "" {
		w.Block("", terminal.Plain.Of("\n"+c.Doc))
	}
	writeEntries(w, "Flags", flagEntries(slices.Concat(c.Flags, globalFlags())), 24)
	for _, op := range c.Operations {
		writeEntries(w, op.Name+": "+op.Summary, paramEntries(op), 24)
	}
	if len(c.Examples) > 0 {
		w.Printf("\n%s\n", terminal.Bold.Of("Examples"))
	}
	for _, example := range c.Examples {
		w.Printf("  %s\n", example)
	}
}

func writeEntries(w *terminal.Writer, title string, entries []entry, width int) {
	if len(entries) > 0 {
		w.Block("", terminal.Bold.Of("\n"+title))
	}
	for _, e := range entries {
		w.Hang(terminal.Plain.Of(fmt.Sprintf("  %-*s  ", width, e.term)), terminal.Plain.Of(e.meaning))
	}
}

func (c Command) usage() string {
	words := []string{"planledger", c.Name}
	if len(c.Flags) > 0 {
		words = append(words, "[flags]")
	}
	return strings.TrimSpace(strings.Join(append(words, c.Args), " "))
}

func flagEntries(flags []Flag) []entry {
	entries := make([]entry, len(flags))
	for i, f := range flags {
		e := entry{"--" + f.Names()[0], f.GetUsage()}
		if f.TakesValue() {
			value := "VALUE"
			if parts := strings.SplitN(e.meaning, "`", 3); len(parts) == 3 {
				value, e.meaning = parts[1], strings.Join(parts, "")
			}
			e.term += " " + value
		}
		if number, ok := f.(*urfave.IntFlag); ok && number.Value != 0 {
			e.meaning += fmt.Sprintf(" (default %d)", number.Value)
		}
		if repeats(f) {
			e.meaning += " (repeats)"
		}
		entries[i] = e
	}
	return entries
}

func paramEntries(op ledger.Operation) []entry {
	var entries []entry
	var add func(prefix string, params []ledger.Param)
	add = func(prefix string, params []ledger.Param) {
		for _, p := range params {
			traits := string(p.Type)
			if p.Required {
				traits += ", required"
			}
			if p.Nullable {
				traits += ", or null"
			}
			entries = append(entries, entry{prefix + p.Name, strings.TrimSpace(p.Doc + " (" + traits + ")")})
			add(prefix+p.Name+".", p.Params)
		}
	}
	add("", op.Params)
	if op.Custom {
		entries = append(entries, entry{"NAME", "A custom field that policy lists, by name or id."})
	}
	return entries
}
