package cli

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/agents"
	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// Each script hands the line to the program, so none of them goes stale.
//
//go:embed shells
var shellScripts embed.FS

func shells() []string { return []string{"bash", "zsh", "fish", "powershell"} }

func completionCommand() Command {
	return Command{
		Name: "completion", Args: "SHELL",
		Summary: "print tab completion for bash, zsh, fish or powershell",
		Doc: "It completes commands, flags, operations and their inputs, the statuses that an issue can move to, and the ids of open plans. " +
			"Put your shell's line below in its start-up file.",
		Examples: []string{
			`eval "$(planledger completion bash)"`,
			`eval "$(planledger completion zsh)"  # after compinit`,
			"planledger completion fish | source",
			"planledger completion powershell | Out-String | Invoke-Expression",
		},
		OwnsStdout: true,
		Run: func(c *Call) error {
			script, err := shellScripts.ReadFile("shells/" + strings.Replace(strings.ToLower(c.Args[0]), "pwsh", "powershell", 1))
			if err != nil {
				return c.Usage("there is no script for %q, only for %s", c.Args[0], strings.Join(shells(), ", "))
			}
			_, err = c.Streams.Out.Write(script)
			return err
		},
	}
}

func completeCommand() Command {
	return Command{
		Name: "complete", Args: "LINE", Summary: "list what can end a command line", Hidden: true, OwnsStdout: true,
		Run: func(c *Call) error {
			ctx, cancel := context.WithTimeout(c.Ctx, completionPatience)
			defer cancel()
			for _, e := range (completer{ctx, c.App, c.App.Drivers}).complete(c.Args[0]) {
				if _, err := fmt.Fprintf(c.Streams.Out, "%s\t%s\n", terminal.Inline(e.term), terminal.Inline(e.meaning)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// complete lists the words that the last one of a line could become.
func (c completer) complete(typed string) []entry {
	words, drivers := shellWords(typed), c.drivers
	if len(words) < 2 {
		words = append(words, "")
	}
	before, last := words[1:len(words)-1], words[len(words)-1]
	if slices.Contains(before, "--") {
		return nil
	}
	commands := slices.DeleteFunc(Commands(app.Declarations(drivers)), func(c Command) bool { return c.Hidden })
	l := splitLine(commands, before)
	var found []entry
	name, _, joined := strings.Cut(last, "=")
	switch open := l.awaitsValue(before); {
	case open != "":
		found = l.values(open, drivers)
	case joined && isFlag(name):
		for _, e := range l.values(name, drivers) {
			found = append(found, entry{name + "=" + e.term, e.meaning})
		}
	case strings.HasPrefix(last, "-"):
		for _, e := range flagEntries(l.known()) {
			found = append(found, entry{strings.Fields(e.term)[0], e.meaning})
		}
	default:
		if len(l.args) == 0 {
			found = l.nextWords(commands, drivers)
		}
		if l.command != nil {
			found = append(found, c.arguments(l, last)...)
		}
	}
	return slices.DeleteFunc(found, func(e entry) bool { return !hasPrefixFold(e.term, last) })
}

// awaitsValue is the last word, if that is a flag which lacks its value.
func (l *line) awaitsValue(words []string) string {
	if len(words) == 0 {
		return ""
	}
	last := words[len(words)-1]
	if flag := findFlag(l.known(), last); isFlag(last) && !strings.Contains(last, "=") && flag != nil && flag.TakesValue() {
		return last
	}
	return ""
}

func (l *line) nextWords(commands []Command, drivers ledger.Drivers) (found []entry) {
	for _, word := range children(commands, l.path) {
		e := entry{term: word}
		if at := slices.IndexFunc(commands, func(c Command) bool { return c.Name == strings.TrimSpace(l.path+" "+word) }); at >= 0 {
			e.meaning = commands[at].Summary
		}
		found = append(found, e)
	}
	switch {
	case l.command == nil:
	case l.command.Args == "SHELL":
		return bareEntries(shells())
	case l.command.Args == "[REMOTE]":
		return append(bareEntries(driverWords(app.Declarations(drivers))), namedSites(drivers)...)
	}
	return found
}

func (l *line) values(flag string, drivers ledger.Drivers) []entry {
	var operations []ledger.Operation
	for _, d := range drivers.Kinds() {
		operations = append(operations, d.Operations...)
	}
	if l.command != nil && l.command.Operations != nil {
		operations = l.command.Operations
	}
	switch flag {
	case "--agent":
		return bareEntries(agents.Names())
	case "--site":
		return namedSites(drivers)
	case "--state":
		if l.path == "list" {
			return bareEntries(append(app.ListStates(), "open"))
		}
		return bareEntries(append(ledger.States(), "open"))
	case "--operation":
		return operationEntries(operations)
	case "--set", "--set-file":
		for _, op := range operations {
			if l.value("operation") == op.Name {
				return assignmentEntries(op)
			}
		}
	}
	return nil
}

func operationEntries(operations []ledger.Operation) (found []entry) {
	for _, op := range operations {
		found = append(found, entry{op.Name, op.Summary})
	}
	return found
}

func assignmentEntries(op ledger.Operation) (found []entry) {
	op.Custom = false
	for _, e := range paramEntries(op) {
		found = append(found, entry{e.term + "=", e.meaning})
	}
	return found
}

func namedSites(drivers ledger.Drivers) (found []entry) {
	for _, d := range drivers {
		if d.Named {
			found = append(found, entry{d.Site, d.URL})
		}
	}
	return found
}

func bareEntries[Word ~string](words []Word) []entry {
	entries := make([]entry, len(words))
	for i, word := range words {
		entries[i].term = string(word)
	}
	return entries
}
