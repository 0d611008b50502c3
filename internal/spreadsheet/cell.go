// Package spreadsheet keeps others' text from being run or reinterpreted by a spreadsheet that opens our CSV.
package spreadsheet

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// CellBytes is below the 32,767 characters that Excel holds. A longer cell spills into rows of its own.
const CellBytes = 32_000

// Cell keeps text from being run as a formula, or read as a number or a date:
// what starts with neither a letter nor a brace gets an apostrophe.
func Cell(text string) string {
	if strings.ContainsAny(text, ";\t\r\n") {
		text = hiddenFormula().ReplaceAllString(text, "$1'$2")
	}
	if len(text) > CellBytes {
		text = strings.ToValidUTF8(text[:CellBytes], "") + "…"
	}
	opens := strings.IndexFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == '{' }) == 0
	if text != "" && (!opens || wordValue().MatchString(text)) {
		return "'" + text
	}
	return text
}

// Where the list separator is a semicolon, a spreadsheet ignores our quotes, and
// starts a cell after each semicolon and line break. Its import may do so at tabs.
var hiddenFormula = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([;\t\r\n])([" ]*[-=+@])`) })

// wordValue matches the values that start with a letter, such as the key DEC-12.
var wordValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/., \d]*\d)$`)
})
