package cli

import (
	"cmp"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

const noValue = "(none)"

// writeChanges shows each field before and after: on one line where that fits,
// and else as a diff.
func writeChanges(w *terminal.Writer, indent string, before, after ledger.Values) {
	changes := app.Changes(before, after)
	width := 0
	for _, change := range changes {
		width = max(width, terminal.Width(terminal.Inline(change.Field)))
	}
	for _, change := range changes {
		field, from, to, existed := change.Field, change.From, change.To, change.Existed
		label := indent + field + strings.Repeat(" ", width-terminal.Width(terminal.Inline(field))+2)
		left, right := cmp.Or(from, noValue), cmp.Or(to, noValue)
		fits := func(text string) bool {
			return !strings.Contains(text, "\n") && terminal.Width(terminal.Inline(label+text)) <= w.Columns
		}
		switch {
		case change.Phrase() != "":
			w.Printf("%s%s\n", indent, change.Phrase())
		case from == to && fits(right+" (stays)"):
			w.Printf("%s%s\n", label, terminal.Dim.Of(right+" (stays)"))
		case !existed && fits("+ "+right):
			w.Printf("%s%s\n", label, terminal.Green.Of("+ "+right))
		case existed && fits(left+" → "+right):
			w.Printf("%s%s → %s\n", label, terminal.Red.Of(left), terminal.Green.Of(right))
		default:
			w.Printf("%s%s\n", indent, field)
			w.Diff(indent+"  ", change.FromLines, change.ToLines)
		}
	}
}
