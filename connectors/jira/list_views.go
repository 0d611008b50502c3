package jira

import (
	"cmp"
	"time"

	read "github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/internal/terminal"
)

func writeListing(w *terminal.Writer, list *read.Listing) {
	for i, h := range list.History {
		if i > 0 {
			w.Printf("\n")
		}
		writeHistory(w, h)
	}
	writeRows(w, list.Boards, []string{"ID", "TYPE", "PROJECT", "NAME"}, func(b read.Board) []string {
		return []string{b.ID, b.Type, b.Project, b.Name}
	})
	writeRows(w, list.Sprints, []string{"ID", "NAME", "STATE", "BOARD", "START", "END", "GOAL"}, func(s read.Sprint) []string {
		return []string{s.ID, s.Name, s.State, s.Board, day(s.Start), day(cmp.Or(s.Completed, s.End)), s.Goal}
	})
	writeRows(w, list.Versions, []string{"NAME", "PROJECT", "STATE", "START", "RELEASE", "DESCRIPTION"}, func(v read.Version) []string {
		return []string{v.Name, v.Project, v.State, v.StartDate, v.ReleaseDate, v.Description}
	})
	writeRows(w, append(list.Users, list.Watchers...), []string{"NAME", "ID", "EMAIL"}, func(u read.User) []string {
		if u.Inactive {
			u.Name = withAside(u.Name, "inactive")
		}
		return []string{u.Name, u.ID, u.Email}
	})
	if list.Meta.Count == 0 && list.Meta.Complete {
		w.Printf("There are none.\n")
	}
	writeOmitted(w, list.Meta)
}

func writeRows[T any](w *terminal.Writer, items []T, header []string, cells func(T) []string) {
	var rows [][]terminal.Span
	for _, one := range items {
		var row []terminal.Span
		for _, cell := range cells(one) {
			row = append(row, terminal.Plain.Of(cmp.Or(cell, "-")))
		}
		row[0].Style = terminal.Cyan
		rows = append(rows, row)
	}
	if rows != nil {
		w.Table(header, rows)
	}
}

func day(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateOnly)
}

// writeHistory indents what others wrote, and puts a plan before their name, so that no text can pass for a plan's mark.
func writeHistory(w *terminal.Writer, h *read.History) {
	w.Hang(terminal.Cyan.Of(h.Key+"  "), terminal.Bold.Of(terminal.Inline(h.Summary)))
	detail := func(style terminal.Style, text string) { w.Block("    ", style.Of(terminal.Inline(text))) }
	for _, e := range h.Entries {
		var mark terminal.Span
		switch {
		case e.Inferred:
			mark = terminal.Green.Of("probably plan " + string(e.Plan) + ", ")
		case e.Plan != "":
			mark = terminal.Green.Of("plan " + string(e.Plan) + ", ")
		case e.OtherPlan != "":
			mark = terminal.Dim.Of("unknown plan " + string(e.OtherPlan) + ", ")
		}
		w.Printf("%s  %sby %s\n", terminal.Dim.Of(clock(e.At)), mark, cmp.Or(e.By, "nobody"))
		if e.Created {
			detail(terminal.Plain, "created")
		}
		for _, c := range e.Changes {
			detail(terminal.Plain, c.Field+": "+cmp.Or(c.From, "none")+" → "+cmp.Or(c.To, "none"))
		}
		if e.Comment != "" {
			detail(terminal.Plain, "comment "+e.Comment+": "+e.Text)
		}
		if e.Reason != "" {
			detail(terminal.Dim, "reason: "+e.Reason)
		}
	}
}
