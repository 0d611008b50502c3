package cli

import (
	"fmt"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
)

// writeSteps shows a set's steps. A large set opens with a summary, and shows like steps once, with all their targets.
func writeSteps(w *terminal.Writer, set *app.Plan) {
	if len(set.Steps) <= app.LargeSet {
		for i, step := range set.Steps {
			writeStep(w, i+1, step, set)
		}
		return
	}
	writeKinds(w, set.Overview)
	for _, g := range set.Groups() {
		first := set.Steps[g.First]
		if len(g.Targets) == 1 {
			writeStep(w, g.First+1, first, set)
			continue
		}
		title := strings.TrimPrefix(g.Site+": "+g.Summary, ": ")
		if g.Status != set.Status {
			title += " [" + string(g.Status) + "]"
		}
		w.Hang(terminal.Bold.Of(fmt.Sprintf("%3d× ", len(g.Targets))), terminal.Plain.Of(terminal.Inline(title)))
		w.Block("       ", terminal.Dim.Of(terminal.Inline(strings.Join(g.Targets, ", "))))
		writeBody(w, "       ", first)
	}
}

func writeKinds(w *terminal.Writer, kinds []app.Kind) {
	rows := make([][]terminal.Span, len(kinds))
	for i, kind := range kinds {
		what := kind.Operation
		if len(kind.Fields) > 0 {
			what += ": " + strings.Join(kind.Fields, ", ")
		}
		warned := ""
		if kind.Warned > 0 {
			warned = fmt.Sprint(kind.Warned)
		}
		rows[i] = []terminal.Span{{Text: fmt.Sprint(kind.Steps)}, terminal.Yellow.Of(warned), {Text: what}}
	}
	w.Table([]string{"STEPS", "WARNED", "WRITE"}, rows)
	w.Printf("\n")
}
