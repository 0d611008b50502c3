package jira

import (
	"bytes"
	"encoding/csv"
	"slices"
	"time"

	read "github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/internal/spreadsheet"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// writeIssueCSV writes a search as Jira exports one: a list takes a column for each item, all under one name.
func writeIssueCSV(w *terminal.Writer, result *read.Result) {
	header := []string{"Key", "Type", "Status", "Priority", "Assignee", "Summary", "Updated"}
	rows := make([][]string, len(result.Issues))
	for i, issue := range result.Issues {
		for _, text := range []string{issue.Key, issue.Type, issue.Status, issue.Priority, issue.Assignee, issue.Summary} {
			rows[i] = append(rows[i], spreadsheet.Cell(text))
		}
		rows[i] = append(rows[i], instant(issue.Updated))
	}
	for _, name := range chosenFields(result) {
		width := 1
		for i, issue := range result.Issues {
			cells := cellsOf(issue.Fields[name])
			rows[i], width = append(rows[i], cells...), max(width, len(cells))
		}
		header = append(header, slices.Repeat([]string{spreadsheet.Cell(name)}, width)...)
		for i, row := range rows {
			rows[i] = append(row, make([]string, len(header)-len(row))...)
		}
	}
	// The writer is given all at once, since it would take a character that two parts share for a broken one.
	var sheet bytes.Buffer
	_ = csv.NewWriter(&sheet).WriteAll(append([][]string{header}, rows...)) // a buffer takes everything
	_, _ = w.Write(sheet.Bytes())                                           // w keeps its error
}

// cellsOf leaves numbers and dates as they are, for the spreadsheet to read as such.
func cellsOf(value ledger.JSON) (cells []string) {
	if isNull(value) {
		return nil
	}
	_, notDate := time.Parse(time.DateOnly, unquoted(value))
	switch first := value[0]; {
	case first == '[':
		for _, one := range itemsOf(value) {
			cells = append(cells, cellsOf(one)...)
		}
		return cells
	case first == '-' || '0' <= first && first <= '9':
		return []string{string(value)}
	case notDate == nil:
		return []string{unquoted(value)}
	case first == '"':
		return []string{spreadsheet.Cell(unquoted(value))}
	}
	return []string{spreadsheet.Cell(string(value))}
}
