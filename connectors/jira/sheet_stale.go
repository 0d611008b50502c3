package jira

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/cells"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// zonesApart is the most that two clocks on Earth differ.
const zonesApart = 26 * time.Hour

// changedSince compares the row's Updated with the issue's. A time with no zone that is a little later than the issue's
// comes from another zone, and may hide a change.
func (r *row) changedSince() bool {
	typed := r.one(updatedColumn)
	if typed == "" {
		return false
	}
	updated := updatedAt(r.issue)
	if updated.IsZero() {
		return true
	}
	readings, err := r.sheet.calendar(updated.Location()).Readings(typed)
	if err != nil {
		r.refuseCell(r.sheet.column(updatedColumn), typed, err.Error())
		return false
	}
	// The issue's own time settles which of two readings was meant.
	if at := slices.IndexFunc(readings, func(m cells.Moment) bool { return m.Covers(updated.Time) }); at >= 0 {
		r.span = readings[at]
		return false
	}
	return slices.ContainsFunc(readings, func(m cells.Moment) bool {
		return updated.After(m.Time) || !m.Zoned && m.Precision != cells.Day && m.Sub(updated.Time) <= zonesApart
	})
}

// findHiddenChanges asks the history what a cell with no seconds cannot tell: whether the issue changed again, after the
// export, within the same minute or day.
func (s *sheet) findHiddenChanges(ctx context.Context) error {
	rows := slices.DeleteFunc(slices.Clone(s.rows), func(r *row) bool { return r.span.Precision <= time.Second })
	if len(rows) == 0 {
		return nil
	}
	keys := make([]string, len(rows))
	for i, r := range rows {
		keys[i] = r.key
	}
	issues, err := s.connector.client.Issues(ctx, keys, changelogView().With(rest.View{Fields: []string{"created", commentField}}))
	for _, r := range rows {
		issue := issues[r.key]
		r.stale = issue != nil && issue.Changelog != nil && slices.ContainsFunc(r.perhapsUnseen(issue), func(h rest.History) bool {
			return slices.ContainsFunc(h.Items, r.mayTakeBack)
		})
	}
	return err
}

// perhapsUnseen lists the entries that may have come after the export. The export saw the first thing that happened in
// the row's span, or it would have given an earlier time.
func (r *row) perhapsUnseen(issue *rest.Issue) []rest.History {
	entries := slices.DeleteFunc(oldestFirst(issue.Changelog.Histories), func(h rest.History) bool { return h.Created.Before(r.span.Time) })
	if len(entries) == 0 {
		return nil
	}
	var created rest.Time
	_ = ledger.Unmarshal(issue.Fields.Raw["created"], &created) // the zero time is in no span
	others := []rest.Time{created}
	for _, comment := range issue.Fields.Comment.Comments {
		others = append(others, comment.Created, comment.Updated)
	}
	if slices.ContainsFunc(others, func(t rest.Time) bool { return r.span.Covers(t.Time) && !t.After(entries[0].Created.Time) }) {
		return entries
	}
	return entries[1:]
}

// mayTakeBack reports whether the row writes the item's field, with a cell that could be the value from before it.
func (r *row) mayTakeBack(item rest.HistoryItem) bool {
	sure, short := knownTitles()
	title := plainTitle(item.Field)
	return slices.ContainsFunc(r.sheet.columns, func(c *column) bool {
		named := sure[title]+short[title] == c.name || c.field.ID != "" &&
			slices.Contains([]string{plainTitle(c.field.ID), plainTitle(c.field.Name)}, title)
		switch {
		case !named && (item.FieldID == "" || item.FieldID != c.field.ID):
			return false
		case c.name == sprintField:
			return slices.ContainsFunc(r.steps, func(step ledger.Step) bool { return step.Operation == "sprint.move" })
		case c.field.Kind == "" || r.valueOf(c) == nil:
			return false
		case c.field.List || c.field.Kind != choiceKind && c.field.Kind != lineKind:
			return true // The history and an export word these differently.
		}
		return strings.EqualFold(r.one(c.name), strings.TrimSpace(item.Former))
	})
}
