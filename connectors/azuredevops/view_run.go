package azuredevops

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/internal/terminal"
)

func writeRun(w *terminal.Writer, r Run) {
	writeRunTitle(w, r)
	w.Field("Number", r.Number)
	w.Field("Commit", r.Commit)
	w.Field("For", r.RequestedFor)
	if !r.QueuedAt.IsZero() {
		w.Field("Queued", r.QueuedAt.Local().Format(time.DateTime)+", "+terminal.Relative(r.QueuedAt))
	}
	if !r.StartedAt.IsZero() && !r.FinishedAt.IsZero() {
		w.Field("Took", r.FinishedAt.Sub(r.StartedAt).Round(time.Second).String())
	}
	for _, problem := range r.Problems {
		w.Field("Problem", problem)
	}
	w.Field("URL", r.URL)
}

func writeBuild(w *terminal.Writer, b *Build) { writeRun(w, b.Run) }

func writeRunStatus(w *terminal.Writer, s *Status) {
	writeRun(w, s.Run)
	var jobs []string
	for _, outcome := range slices.Sorted(maps.Keys(s.Jobs)) {
		jobs = append(jobs, fmt.Sprint(s.Jobs[outcome], " ", outcome))
	}
	w.Field("Jobs", strings.Join(jobs, ", "))
	writeRecords(w, "Selected", s.Selected)
	writeRecords(w, "Stages", s.Stages)
	writeRecords(w, "Failures", s.Failures)
	writeRecords(w, "Waiting for", s.Waiting)
	if s.Omitted > 0 {
		w.Printf("%d more are in the timeline.\n", s.Omitted)
	}
	if s.TimedOut {
		w.Printf("The wait ran out, and it has not ended.\n")
	}
	writeCommand(w, "Next:", s.Next)
}

func writeRecords(w *terminal.Writer, title string, records []Record) {
	if len(records) > 0 {
		w.Printf("\n%s\n", terminal.Bold.Of(title))
		writeRows(w, nil, records, func(r Record) []terminal.Span {
			return []terminal.Span{{}, runOutcome(r.Outcome()), cell(r.Path)}
		})
	}
}

func writeTimeline(w *terminal.Writer, t *Timeline) {
	writeRunTitle(w, t.Run)
	writeRows(w, []string{"RESULT", "TOOK", "LOG", "NAME"}, t.Records, func(r Record) []terminal.Span {
		row := []terminal.Span{runOutcome(r.Outcome()), {}, {}, cell(strings.Repeat("  ", r.Depth) + r.Name)}
		if r.Seconds > 0 {
			row[1] = cell(time.Duration(r.Seconds) * time.Second)
		}
		if r.LogID > 0 {
			row[2] = cell(r.LogID)
		}
		if r.Attempt > 1 {
			row[3].Text += fmt.Sprintf(" (attempt %d)", r.Attempt)
		}
		return row
	})
	writeListMeta(w, t.Meta)
}

func writeRunLog(w *terminal.Writer, l *Log) {
	writeRunTitle(w, l.Run)
	if l.Log == nil {
		writeRecords(w, "Selected", l.Selected)
	} else {
		w.Printf("Log %d %s\n", l.Log.ID, terminal.Bold.Of(l.Log.Path))
	}
	for i, line := range l.Lines {
		_, _ = fmt.Fprintf(w, "%7d  %s\n", l.StartLine+i, line)
	}
	for _, m := range l.Matches {
		w.Printf("Log %d %s\n", m.Log.ID, terminal.Bold.Of(m.Log.Path))
		for _, line := range m.Lines {
			_, _ = fmt.Fprintf(w, "%7d  %s\n", line.Number, line.Text)
		}
	}
	writeListMeta(w, l.Meta)
	writeCommand(w, "Next:", l.Next)
}

func writeLogList(w *terminal.Writer, list *LogList) {
	writeRunTitle(w, list.Run)
	writeRows(w, []string{"LOG", "LINES", "RESULT", "OF"}, list.Logs, func(l LogInfo) []terminal.Span {
		return []terminal.Span{cell(l.ID), cell(l.Lines), runOutcome(l.Result), cell(l.Path)}
	})
	writeListMeta(w, list.Meta)
}
