package cli

import (
	"fmt"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func statusCommand() Command {
	return Command{
		Name:    "status",
		Summary: "show plan counts, the queue and the running appliers",
		Run:     func(c *Call) error { return c.printStatus(c.App.Queries.Status(c.Ctx)) },
	}
}

func (c *Call) printStatus(s app.Status, err error) error {
	if err != nil {
		return err
	}
	return c.Print(s, func(w *terminal.Writer) { writeStatus(w, s) })
}

func writeStatus(w *terminal.Writer, s app.Status) {
	w.Field("Ledger", s.Ledger)
	w.Field("Events", fmt.Sprint(s.Head.Seq))
	switch {
	case s.Sealed:
		w.Printf("%s\n", terminal.Yellow.Of("Sealed: its history has moved to a team."))
	case s.Paused:
		w.Printf("%s\n", terminal.Yellow.Of("Paused: no plan can be applied."))
	}
	if s.Queue.Depth == 0 {
		w.Field("Queue", "empty")
	} else {
		w.Field("Queue", app.Count(s.Queue.Depth, "plan")+", the oldest for "+terminal.Age(s.Queue.Oldest))
	}
	if s.OpenSets > 0 {
		w.Field("Sets", fmt.Sprintf("%d open: planledger list --sets --state open", s.OpenSets))
	}
	w.Field("Next", s.Next)

	var counts, appliers [][]terminal.Span
	for _, state := range ledger.States() {
		if n := s.Counts[state]; n > 0 {
			counts = append(counts, []terminal.Span{styleOf(state).Of(string(state)), {Text: fmt.Sprint(n)}})
		}
	}
	if w.Printf("\n"); len(counts) == 0 {
		w.Printf("No plans yet.\n")
	} else {
		w.Table([]string{"STATUS", "PLANS"}, counts)
	}
	for _, a := range s.Appliers {
		appliers = append(appliers, []terminal.Span{{Text: a.Name}, {Text: a.Actor}, {Text: terminal.Age(a.LastSeen) + " ago"}, {Text: strings.Join(a.Sites, ", ")}})
	}
	if len(appliers) > 0 {
		w.Printf("\n")
		w.Table([]string{"APPLIER", "ACTOR", "SEEN", "SITES"}, appliers)
	}
}
