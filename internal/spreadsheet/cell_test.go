package spreadsheet_test

import (
	"testing"

	"github.com/planledger/planledger/internal/spreadsheet"
)

func TestASpreadsheetFindsNoFormulaOrDateInAnyLocale(t *testing.T) {
	for text, want := range map[string]string{
		"DEC-12": "'DEC-12", "March 3": "'March 3", "True": "'True", "ENG-12": "ENG-12", "Mark it": "Mark it",
		"a;=1+1": "a;'=1+1", "a\n@SUM(A1)": "a\n'@SUM(A1)", `a;"=1`: `a;'"=1`, "a; b": "a; b",
	} {
		if got := spreadsheet.Cell(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
