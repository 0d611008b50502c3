package jira

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	read "github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/internal/terminal"
)

// issueCellWidth leaves a summary some room at 80 columns.
const issueCellWidth = 14

// chosenFields names the fields that any of the issues has under [read.Issue.Fields].
func chosenFields(result *read.Result) []string {
	names := map[string]bool{}
	for _, issue := range result.Issues {
		for name := range issue.Fields {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func writeIssueLines(w *terminal.Writer, result *read.Result) {
	if result.CSV {
		// Where the sheet goes to a file, stderr says what is left out.
		if writeIssueCSV(w, result); w.Terminal {
			writeOmitted(w, result.Meta)
		}
		return
	}
	fields := chosenFields(result)
	cell := func(text string) terminal.Span {
		if w.Terminal {
			text = terminal.Truncate(terminal.Inline(text), issueCellWidth)
		}
		return terminal.Plain.Of(cmp.Or(text, "-"))
	}
	var rows [][]terminal.Span
	for _, issue := range result.Issues {
		row := []terminal.Span{terminal.Cyan.Of(issue.Key), cell(issue.Type), cell(issue.Status), cell(issue.Priority), cell(issue.Assignee)}
		row = append(row, cell(day(issue.Updated)))
		for _, name := range fields {
			row = append(row, cell(terminal.Readable(issue.Fields[name], false)))
		}
		rows = append(rows, append(row, terminal.Plain.Of(issue.Summary)))
	}
	if len(rows) == 0 {
		w.Printf("No issues match.\n")
	} else {
		w.Table(slices.Concat([]string{"KEY", "TYPE", "STATUS", "PRIORITY", "ASSIGNEE", "UPDATED"}, fields, []string{"SUMMARY"}), rows)
	}
	writeOmitted(w, result.Meta)
}

func writeOmitted(w *terminal.Writer, meta read.Meta) {
	if !meta.Complete {
		w.Printf("\n")
	}
	if meta.Cursor != "" {
		w.Printf("%s\n", meta.MoreIssues())
	}
	for _, note := range meta.OtherOmissions() {
		w.Hang(terminal.Yellow.Of("Left out: "), terminal.Plain.Of(note))
	}
}

func writeIssues(w *terminal.Writer, result *read.Result) {
	for i, issue := range result.Issues {
		if i > 0 {
			w.Printf("\n")
		}
		writeIssueFacts(w, issue)
		writeIssueTexts(w, issue, result.Meta.TextFormat)
	}
	writeOmitted(w, result.Meta)
}

func writeIssueHeading(w *terminal.Writer, issue *read.Issue) {
	w.Hang(terminal.Cyan.Of(issue.Key+"  "), terminal.Bold.Of(terminal.Inline(issue.Summary)))
	w.Field("Was", issue.FormerKey)
	w.Field("Status", terminal.Inline(withAside(issue.Status, issue.Resolution)))
}

func writeIssueFacts(w *terminal.Writer, issue *read.Issue) {
	writeIssueHeading(w, issue)
	list := func(label string, values ...string) { w.Field(label, terminal.Inline(strings.Join(values, ", "))) }
	related := func(label string, others ...read.Related) {
		for _, other := range others {
			list(label, withAside(strings.TrimSpace(other.Relation+" "+other.Key+" "+other.Summary), other.Status))
			label = ""
		}
	}
	list("Type", issue.Type)
	list("Priority", issue.Priority)
	list("Assignee", cmp.Or(issue.Assignee, "nobody"))
	list("Reporter", issue.Reporter)
	list("Sprint", issue.Sprint)
	list("Due", issue.DueDate)
	list("Labels", issue.Labels...)
	list("Component", issue.Components...)
	list("Fix in", issue.FixVersions...)
	for _, name := range slices.Sorted(maps.Keys(issue.Fields)) {
		w.Field(name, cmp.Or(terminal.Readable(issue.Fields[name], false), "none"))
	}
	if issue.Parent != nil {
		related("Parent", *issue.Parent)
	}
	related("Subtasks", issue.Subtasks...)
	related("Children", issue.Children...)
	related("Links", issue.Links...)
	list("Blockers", issue.BlockedBy...)
	var moves []string
	for _, t := range issue.Transitions {
		moves = append(moves, withAside(t.Status, t.Name))
	}
	list("Moves to", moves...)
	for _, file := range issue.Attachments {
		list("File", withAside(file.Name, humanize.Bytes(uint64(max(file.Bytes, 0)))))
	}
	for _, link := range issue.WebLinks {
		list("Web link", withAside(link.URL, link.Title))
	}
	if !issue.Updated.IsZero() {
		list("Updated", clock(issue.Updated))
	}
	list("URL", issue.URL)
}

// writeIssueTexts indents what others wrote, so that none of it can pass for a heading of ours.
func writeIssueTexts(w *terminal.Writer, issue *read.Issue, format string) {
	text := func(heading, text string, asides ...string) {
		if text == "" {
			return
		}
		if format == read.Wiki {
			asides = append(asides, "wiki markup")
		}
		w.Printf("\n%s\n", terminal.Bold.Of(withAside(heading, asides...)))
		w.Block("  ", terminal.Plain.Of(text))
	}
	text("Description", issue.Description)
	text("Environment", issue.Environment)
	for _, c := range issue.Comments {
		asides := []string{c.Visibility}
		if c.Internal {
			asides = append(asides, "internal")
		}
		if !c.Edited.IsZero() {
			asides = append(asides, "edited")
		}
		text(fmt.Sprintf("Comment %s by %s, %s", c.ID, cmp.Or(c.Author, "nobody"), clock(c.Created)), cmp.Or(c.Text, " "), asides...)
	}
}

func withAside(text string, asides ...string) string {
	if asides = slices.DeleteFunc(asides, func(aside string) bool { return aside == "" }); len(asides) == 0 {
		return text
	}
	return text + " (" + strings.Join(asides, ", ") + ")"
}

func writeTransitions(w *terminal.Writer, result *read.Result) {
	issue := result.Issues[0]
	writeIssueHeading(w, issue)
	w.Printf("\n")
	if len(issue.Transitions) == 0 {
		w.Printf("This account cannot move it.\n")
	}
	for _, t := range issue.Transitions {
		w.Printf("To %s %s\n", terminal.Bold.Of(t.Status), terminal.Dim.Of(fmt.Sprintf("by %q, id %s", cmp.Or(t.Name, t.Status), t.ID)))
		for _, f := range t.Fields {
			writeScreenField(w, "  ", f)
		}
	}
}

func writeFieldList(w *terminal.Writer, list *read.FieldList) {
	if len(list.Fields) == 0 {
		w.Printf("No fields match.\n")
		return
	}
	if slices.ContainsFunc(list.Fields, func(f read.Field) bool { return f.Required || len(f.Choices) > 0 }) {
		for _, f := range list.Fields {
			writeScreenField(w, "", f)
		}
		return
	}
	var rows [][]terminal.Span
	for _, f := range list.Fields {
		rows = append(rows, []terminal.Span{terminal.Dim.Of(f.ID), terminal.Plain.Of(f.Type), terminal.Plain.Of(f.Name)})
	}
	w.Table([]string{"ID", "TYPE", "NAME"}, rows)
}

func writeScreenField(w *terminal.Writer, indent string, f read.Field) {
	w.Printf("%s%s %s", indent, f.Name, terminal.Dim.Of(strings.TrimSpace(withAside("", f.ID, f.Type))))
	if f.Required {
		w.Printf(" %s", terminal.Yellow.Of("required"))
	}
	w.Printf("\n")
	if len(f.Choices) > 0 {
		w.Block(indent+"  ", terminal.Plain.Of(terminal.Inline(strings.Join(f.Choices, ", "))))
	}
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }
