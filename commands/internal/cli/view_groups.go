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
		if len(g.Places) == 1 {
			writeStep(w, g.Places[0]+1, set.Steps[g.Places[0]], set)
		} else {
			writeGroup(w, g, set)
		}
	}
}

func writeGroup(w *terminal.Writer, g app.Group, set *app.Plan) {
	const indent = "       "
	title := strings.TrimPrefix(g.Site+": "+g.Summary, ": ")
	if g.Status != set.Status {
		title += " [" + string(g.Status) + "]"
	}
	w.Hang(terminal.Bold.Of(fmt.Sprintf("%3d× ", len(g.Targets))), terminal.Plain.Of(terminal.Inline(title)))
	if g.Each == nil {
		w.Block(indent, terminal.Dim.Of(terminal.Inline(strings.Join(g.Targets, ", "))))
	}
	writeBody(w, indent, &app.Plan{Before: g.Before, IntendedAfter: g.IntendedAfter, Warnings: g.Warnings})
	for i, own := range g.Each {
		if own.Summary == "" && len(own.Before)+len(own.IntendedAfter) > 0 {
			writeChanges(w, indent+terminal.Inline(own.Target)+"  ", own.Before, own.IntendedAfter)
			continue
		}
		step := *set.Steps[g.Places[i]]
		step.Before, step.IntendedAfter, step.Warnings = own.Before, own.IntendedAfter, nil
		writeStep(w, g.Places[i]+1, &step, set)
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
