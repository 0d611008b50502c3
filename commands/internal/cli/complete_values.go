package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// completionPatience is how long a person at the Tab key waits for a ledger or a remote.
const completionPatience = 3 * time.Second

// completer lists what a line's last word could become. Without an app it offers only what is declared. Whatever
// fails gives no words.
type completer struct {
	ctx     context.Context
	app     *app.App
	drivers ledger.Drivers
}

// arguments offers what can follow a command's name.
func (c completer) arguments(l *line, last string) []entry {
	for _, d := range app.Declarations(c.drivers) {
		if plan := d.WritePlan; plan != nil && (l.path == plan.Name || l.path == plan.Alias) {
			return c.phrase(d, l, last)
		}
	}
	if _, most := l.command.arity(); strings.Contains(l.command.Args, "ID") && len(l.args) < most {
		return c.plans(l, last)
	}
	return nil
}

// value is what a flag was given, or "".
func (l *line) value(flag string) string {
	for _, given := range l.flags {
		if value, found := strings.CutPrefix(given, "--"+flag+"="); found {
			return value
		}
	}
	return ""
}

func (c completer) phrase(d *connectors.Declaration, l *line, last string) (found []entry) {
	words := l.args
	if name := l.value("operation"); name != "" {
		words = slices.Concat([]string{name}, words)
	}
	if len(words) == 0 {
		for _, v := range verbsOf(d) {
			if op, _ := app.OperationOf(d, v.Operation); v.Word != "" {
				found = append(found, entry{v.Word, op.Summary})
			}
		}
		return append(found, operationEntries(d.Operations)...)
	}
	op, err := operationCalled(d, words[0])
	if err != nil {
		return nil
	}
	p, err := readPhrase(d, op, words[1:], l.value("key")+l.value(d.WritePlan.Query) != "", nil)
	if err != nil || p.lacksKey {
		return nil
	}
	suggest := func(input, prefix string) (found []entry) {
		if c.app != nil {
			write := ledger.Intent{Operation: op.Name, Key: p.key + l.value("key")}
			for _, value := range app.Suggest(c.ctx, c.app, d, l.value("site"), write, input) {
				found = append(found, entry{term: prefix + value})
			}
		}
		return found
	}
	if name, _, assigns := strings.Cut(last, "="); assigns {
		return suggest(name, name+"=")
	}
	// With nothing to offer for a bare value, the shell offers files.
	if len(p.free) > 0 {
		return suggest(p.free[0], "")
	}
	return assignmentEntries(op)
}

// plans offers the plans that the command can take: by their whole ids or, once one is begun, their short ones.
func (c completer) plans(l *line, last string) (found []entry) {
	if c.app == nil {
		return nil
	}
	states := map[string]string{
		"approve": "awaiting-approval", "reject": "awaiting-approval", "resolve": "uncertain", "reconcile": "uncertain",
		"retry": "failed,expired,partial", "undo": "applied,partial",
	}[l.path]
	for _, p := range c.app.Queries.Recent(c.ctx, states, l.path == "resolve") {
		id := string(p.PlanID)
		if !hasPrefixFold(id, last) {
			id = app.ShortID(p.PlanID)
		}
		if !slices.Contains(l.args, id) {
			found = append(found, entry{id, strings.TrimSuffix(p.Summary+": "+p.Reason, ": ")})
		}
	}
	return found
}

func hasPrefixFold(text, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(text), strings.ToLower(prefix))
}

// shellWords splits an unfinished line as a shell would. Its last word is the one being typed, and may be empty.
func shellWords(typed string) (words []string) {
	var word strings.Builder
	quote, escaped, begun := rune(0), false, false
	for _, r := range typed {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && (r == ' ' || r == '\t'):
			if begun {
				words, begun = append(words, word.String()), false
				word.Reset()
			}
			continue
		default:
			word.WriteRune(r)
		}
		begun = true
	}
	return append(words, word.String())
}
