package connectors

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// WritePlan is a command that plans any one operation: OPERATION [KEY] [VALUE...] [name=value...], or the same as flags.
type WritePlan struct {
	Usage
	// Alias, if set, is a shorter name for the command.
	Alias string
	// KeyHelp is the help of --key, and KeyDoc describes the tool's key.
	KeyHelp, KeyDoc string
	// Query, if set, names the flag, the tool's argument and the step's key that give a [ledger.Step.Query], such as
	// "jql". The connector must then be a [ledger.Expander].
	Query string
	Verbs []Verb
	// Columns, if set, lets `plan` read a CSV file. It counts the names that it knows in a row, and gives 0 for a row
	// that cannot be the header. The connector must then be a [SheetReader].
	Columns func(row []string) int
}

// Verb shortens an operation on the command line.
type Verb struct {
	// Word, if set, stands for the operation.
	Word, Operation string
	// Values names the inputs that bare words give, in order. By default they are the required ones.
	Values []string
}

// Suggester is a connector that can complete a value on the command line.
type Suggester interface {
	// Suggest lists what one input of a write could be. The write has only its operation and its key.
	Suggest(ctx context.Context, write ledger.Intent, input string) ([]string, error)
}

// SheetReader is a connector that can say which writes a spreadsheet asks for.
type SheetReader interface {
	// ReadSheet reads the remote, and gives a step for whatever differs. Each step has its row's line.
	ReadSheet(context.Context, Sheet, ledger.Scope) (ledger.Expansion, error)
}

// Sheet is the table in a CSV file, and how the user wants it read.
type Sheet struct {
	// Header may repeat a name, or leave one empty.
	Header []string
	// Rows has no empty row.
	Rows []Row
	// Separator is the one between the file's cells. It hints at how numbers are written.
	Separator rune
	// Dates says how to read a date such as 03/04/2026. Without it, such a date is refused.
	Dates DateOrder
	// Overwrite keeps the rows whose targets have changed since the sheet was made.
	Overwrite bool
}

// Row has a cell for each name of the header, without the space around it.
type Row struct {
	Line  int
	Cells []string
}

// DateOrder says whether the day or the month comes first in a date.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)
