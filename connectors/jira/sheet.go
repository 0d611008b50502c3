package jira

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/cells"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

const correctSheetHint = "Nothing was planned. Correct these lines, and plan the file again."

// sheet is a CSV file on its way to being steps. Only a cell that differs from its issue is written, so an export can
// come back whole, with the fields that this account could not set.
type sheet struct {
	connectors.Sheet
	connector *Connector
	// values makes Jira's values readable.
	values  *draft
	columns []*column
	rows    []*row
	// zone is the account's, or nil.
	zone *time.Location
	// sprintID and epicID are the ids of the Sprint and Epic Link fields.
	sprintID, epicID string
	// newest has the latest issues of each project that gets new ones.
	newest shared[string, rest.SearchPage]
	moves  shared[rest.ID, []rest.Transition]
}

// ReadSheet gives the steps that bring the issues in line with a sheet. A row with no key is a new issue.
func (c *Connector) ReadSheet(ctx context.Context, table connectors.Sheet, scope ledger.Scope) (ledger.Expansion, error) {
	var result ledger.Expansion
	if len(c.projects) == 0 {
		return result, c.inScope("")
	}
	s := &sheet{Sheet: table, connector: c, values: &draft{client: c.client}}
	fields, err := s.readSetUp(ctx)
	if err != nil {
		return result, err
	}
	s.columns, result.Notes = columnsOf(table, fields, scope.Fields)
	if err := cmp.Or(s.checkHeader(), s.readKeys()); err != nil {
		return result, err
	}
	if err := s.readIssues(ctx); err != nil {
		return result, err
	}
	s.findParents()
	if err := rest.Each(ctx, s.rows, func(ctx context.Context, r *row) error { return r.plan(ctx) }); err != nil {
		return result, err
	}
	if err := s.problems(); err != nil {
		return result, err
	}
	if err := s.findHiddenChanges(ctx); err != nil {
		return result, err
	}
	return s.gather(result.Notes)
}

func (s *sheet) readSetUp(ctx context.Context) (fields []rest.Field, err error) {
	var beside errgroup.Group
	beside.Go(func() (err error) {
		s.zone, err = s.connector.client.Zone(ctx)
		return err
	})
	fields, err = s.connector.client.Fields(ctx)
	for _, f := range fields {
		switch f.Schema.Plugin() {
		case "gh-sprint":
			s.sprintID = f.ID
		case "gh-epic-link":
			s.epicID = f.ID
		}
	}
	return fields, cmp.Or(beside.Wait(), err)
}

func (s *sheet) column(name string) *column {
	if at := slices.IndexFunc(s.columns, func(c *column) bool { return c.name == name }); at >= 0 {
		return s.columns[at]
	}
	return nil
}

// checkHeader keeps a sheet of issues that exist from making them all again, because its keys were not recognised.
func (s *sheet) checkHeader() error {
	if s.column(keyColumn) != nil {
		return nil
	}
	for i, title := range s.Header {
		at := slices.IndexFunc(s.columns, func(c *column) bool { return slices.Contains(c.at, i) })
		if slices.ContainsFunc(s.Rows, func(r connectors.Row) bool {
			if at >= 0 {
				return s.columns[at].name == updatedColumn && r.Cells[i] != ""
			}
			return slices.Contains(s.connector.projects, rest.ProjectOf(strings.ToUpper(rest.KeyIn(r.Cells[i]))))
		}) {
			return ledger.Errorf(ledger.InputInvalid,
				"no column is named Key, so every row would be a new issue, but the column %.60q speaks of issues that exist", title).
				WithHint("Name the column of the keys Key. If the rows are new issues, add an empty column of that name.")
		}
	}
	return nil
}

func (s *sheet) readKeys() error {
	for _, cells := range s.Rows {
		r := &row{Row: cells, sheet: s}
		s.rows = append(s.rows, r)
		if typed := r.one(keyColumn); typed != "" {
			var err error
			if r.key, err = s.connector.client.ParseKey(typed); err != nil {
				r.Add(ledger.CodeOf(err), s.column(keyColumn).title, "%s", ledger.AsError(err).Message)
			} else if rest.IsID(r.key) {
				r.refuseCell(s.column(keyColumn), typed, "is a number, and a key looks like ENG-123")
			}
		}
	}
	return s.problems()
}

func (s *sheet) readIssues(ctx context.Context) error {
	view := rest.View{Fields: []string{updatedColumn, ledger.StatusField, "issuetype", projectField}}
	var keys, rich []string
	for _, c := range s.columns {
		ids := []string{c.field.ID, map[string]string{sprintField: s.sprintID, parentField: s.epicID}[c.name]}
		switch c.field.Kind {
		case "":
			ids[0] = ""
		case richKind:
			rich = append(rich, c.field.ID)
		}
		view = view.With(rest.View{Fields: slices.DeleteFunc(ids, func(id string) bool { return id == "" })})
	}
	for _, r := range s.rows {
		if r.key != "" {
			keys = append(keys, r.key)
		}
	}
	issues, err := s.connector.client.Issues(ctx, keys, view)
	if err != nil {
		return err
	}
	lines := map[rest.ID]int{}
	for _, r := range s.rows {
		switch r.issue = issues[r.key]; {
		case r.key == "":
		case r.issue == nil:
			r.Merge(rest.NoIssue(r.key))
		case lines[r.issue.ID] > 0:
			r.refuse("", "%s is on line %d too; give an issue one row", r.issue.Key, lines[r.issue.ID])
		default:
			lines[r.issue.ID] = r.Line
		}
	}
	return s.readExportedTexts(ctx, rich)
}

// readExportedTexts reads the wiki markup that Cloud exports, for the rows whose texts are not their issues' Markdown.
func (s *sheet) readExportedTexts(ctx context.Context, fields []string) error {
	var ids []string
	for _, r := range s.rows {
		if r.issue != nil && s.connector.client.Cloud() && slices.ContainsFunc(s.columns, func(c *column) bool {
			return c.field.Kind == richKind && slices.ContainsFunc(r.cells(c), func(cell string) bool { return !r.hasText(c, cell) })
		}) {
			ids = append(ids, string(r.issue.ID))
		}
	}
	exported, err := s.connector.client.AsExported(ctx, ids, fields)
	for _, r := range s.rows {
		if r.issue != nil {
			r.exported = exported[r.issue.ID]
		}
	}
	return err
}

// findParents ties a row to the new issue that its Parent names, by that row's Issue id or its summary.
func (s *sheet) findParents() {
	fresh := map[string][]*row{}
	for _, r := range s.rows {
		if r.key == "" {
			for _, name := range slices.Compact(slices.Concat(r.texts(s.column(idColumn)), r.texts(s.column(summaryField)))) {
				name = norm.NFC.String(name)
				fresh[name] = append(fresh[name], r)
			}
		}
	}
	for _, r := range s.rows {
		for _, named := range r.texts(s.column(parentField)) {
			switch rows := fresh[named]; {
			case len(rows) > 1:
				r.refuseCell(s.column(parentField), named, fmt.Sprintf("could be line %d or line %d", rows[0].Line, rows[1].Line))
			case len(rows) == 1 && rest.ProjectOf(named) == "":
				r.parent, rows[0].named = rows[0], true
			}
		}
	}
}

func (s *sheet) problems() error {
	var all ledger.Problems
	for _, r := range s.rows {
		for _, problem := range r.Problems {
			problem.Line = r.Line
			all = append(all, problem)
		}
	}
	return all.Err(correctSheetHint)
}

// gather lists the rows' steps, with each new parent before its children, and says what was left out.
func (s *sheet) gather(notes []string) (ledger.Expansion, error) {
	result := ledger.Expansion{Notes: notes}
	var stale []string
	idle, gathered := 0, map[*row]bool{}
	var add func(*row)
	add = func(r *row) {
		if r == nil || gathered[r] {
			return
		}
		gathered[r] = true
		add(r.parent)
		switch {
		case r.stale:
			stale = append(stale, fmt.Sprintf("%s (line %d)", r.issue.Key, r.Line))
			return
		case len(r.steps) == 0:
			idle++
		}
		result.Steps, result.Notes = append(result.Steps, r.steps...), append(result.Notes, r.notes...)
	}
	for _, r := range s.rows {
		add(r)
	}
	if idle > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Rows that change nothing: %d.", idle))
	}
	if len(stale) == 0 {
		return result, nil
	}
	note := "Left out, since the issue has changed after the sheet's Updated: " + strings.Join(stale, ", ") + "."
	if result.Notes = append(result.Notes, note+" Export those issues again to edit them."); len(result.Steps) == 0 {
		return result, ledger.Errorf(ledger.Conflict, "%s", note).
			WithHint("Export those issues again with this account, whose time zone is the one assumed, and make the edits there.")
	}
	return result, nil
}

// calendar reads a row's dates. Where the account's zone is not known, Jira's own offset stands in.
func (s *sheet) calendar(offset *time.Location) cells.Calendar {
	return cells.Calendar{Order: s.Dates, Zone: cmp.Or(s.zone, offset, time.UTC), Year: time.Now().Year()}
}
