package web

import (
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// functions are what the templates may call.
func functions() template.FuncMap {
	return template.FuncMap{
		"changes":    changesOf,
		"differs":    ledger.DescribeChanges,
		"saved":      func(e ledger.Edit) string { return terminal.Readable(e.Value, false) },
		"count":      app.Count,
		"number":     func(n int) string { return humanize.Comma(int64(n)) },
		"in":         func(counts map[ledger.State]int, state ledger.State) int { return counts[state] },
		"ago":        terminal.Relative,
		"clock":      func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04:05 MST") },
		"zone":       func() string { return time.Now().Format("MST") },
		"paragraphs": paragraphs,
		"direction":  direction,
		"halves":     halves,
		"atWork":     func(seen time.Time) bool { return time.Since(seen) < app.AtWorkFor },
		"state":      func(state ledger.State) string { return title(string(state)) },
		"event":      func(e *ledger.Event) string { return title(strings.TrimPrefix(string(e.Type), "plan-")) },
		"sentence":   terminal.Sentence,
		"words":      strings.Fields,
		"quoted":     func(text string) []string { return strings.Split(text, "`") },
		"odd":        func(i int) bool { return i%2 == 1 },
		"line":       terminal.Inline,
		"linkable":   linkable,
	}
}

func title(name string) string { return terminal.Capital(strings.ReplaceAll(name, "-", " ")) }

func linkable(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// change is a field, with its diff where one line would not do.
type change struct {
	app.Change
	Diff []terminal.DiffLine
}

// inlineBytes is how much of a field, before and after together, reads well on a line.
const inlineBytes = 80

func changesOf(p *app.Plan) (changes []change) {
	for _, c := range app.Changes(p.Before, p.IntendedAfter) {
		shown := change{Change: c}
		if both := c.From + c.To; c.From != c.To && (len(both) > inlineBytes || strings.Contains(both, "\n")) {
			shown.Diff = terminal.DiffLines(c.FromLines, c.ToLines)
		}
		changes = append(changes, shown)
	}
	return changes
}
