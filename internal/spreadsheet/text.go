package spreadsheet

import (
	"regexp"
	"strings"
	"sync"
)

var innerGuard = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([;\t\r\n])'([" ]*[-=+@])`) })

// Text takes off the apostrophes that [Cell] would have put on, and leaves any other.
func Text(cell string) string {
	if !strings.Contains(cell, "'") {
		return cell
	}
	text := innerGuard().ReplaceAllString(cell, "$1$2")
	if bare, guarded := strings.CutPrefix(text, "'"); guarded && strings.HasPrefix(Cell(bare), "'") {
		return bare
	}
	return text
}
