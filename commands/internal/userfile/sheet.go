package userfile

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

const (
	// titleLines is how far down the header may be.
	titleLines = 30
	// maxColumns is a spreadsheet's own limit. Jira's export repeats a column for each comment and watcher.
	maxColumns = 16_384
	// maxHeader bounds the search for the header, and maxCells the memory that short rows take once they are filled up.
	maxHeader = 1 << 20
	maxCells  = 8 << 20

	sheetHint = "Save the sheet as CSV, with a row of column names such as Key, Summary and Priority."
)

// Sheet reads a CSV file. Its header and its separator are those in which known finds the most names.
func Sheet(f File, known func(row []string) int) (connectors.Sheet, error) {
	var sheet connectors.Sheet
	best, start, above := 0, 0, 0
	for offset, line := 0, 0; line < titleLines && offset < len(f.Text); line++ {
		for _, separator := range ",;\t|" {
			row, _ := rowsOf(f.Text[offset:min(offset+maxHeader, len(f.Text))], separator).Read() // a title need not be CSV
			if score := known(trimmed(row)); score > best {
				best, start, above, sheet.Separator = score, offset, line, separator
			}
		}
		text, _, _ := strings.Cut(f.Text[offset:], "\n")
		offset += len(text) + 1
	}
	if best == 0 {
		return sheet, ledger.Errorf(ledger.InputInvalid, "%s has no header: none of its first %d lines names a column Key or Summary",
			f.Name, titleLines).WithHint(sheetHint)
	}
	var problems ledger.Problems
	refuse := func(line int, message string) {
		problems = append(problems, ledger.Problem{Code: ledger.InputInvalid, Line: above + line, Message: message})
	}
	for rows := rowsOf(f.Text[start:], sheet.Separator); len(problems) < maxProblems; {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if fault, bad := errors.AsType[*csv.ParseError](err); bad {
			refuse(fault.StartLine, `a quote is out of place: put a cell that holds one in quotes, and write it as ""`)
			break
		}
		line, _ := rows.FieldPos(0)
		switch cells = trimmed(cells); {
		case sheet.Header == nil:
			sheet.Header = cells
		case len(cells) == 0 || slices.Equal(cells, sheet.Header): // Exports that were joined repeat the header.
		case len(cells) > len(sheet.Header):
			refuse(line, "a cell has no column name above it: name the column, or put a cell that holds the separator in quotes")
		case len(sheet.Rows) == ledger.MaxSetSteps || len(sheet.Header) > maxColumns || len(sheet.Rows)*len(sheet.Header) > maxCells:
			return sheet, ledger.Errorf(ledger.InputInvalid, "%s is over the limit of %d rows, %d columns or %d cells",
				f.Name, ledger.MaxSetSteps, maxColumns, maxCells).WithHint("Split it into several files.")
		default:
			cells = append(cells, make([]string, len(sheet.Header)-len(cells))...)
			sheet.Rows = append(sheet.Rows, connectors.Row{Line: above + line, Cells: cells})
		}
	}
	if len(problems) == 0 && len(sheet.Rows) == 0 {
		return sheet, ledger.Errorf(ledger.InputInvalid, "%s has no row below its header", f.Name).WithHint(sheetHint)
	}
	return sheet, f.Refuse(problems, "Nothing was planned. Correct these lines, and plan the file again.")
}

func rowsOf(text string, separator rune) *csv.Reader {
	rows := csv.NewReader(strings.NewReader(text))
	// With tabs, trimming would swallow an empty cell.
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
	return rows
}

// trimmed drops the space around each cell, and the empty cells at the row's end.
func trimmed(cells []string) []string {
	end := 0
	for i, cell := range cells {
		if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
			end = i + 1
		}
	}
	return cells[:end]
}
