package terminal

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const diffContext = 2

// DiffLine is one line of a comparison.
type DiffLine struct {
	// Mark is "-", "+", " " for a line that stays, or "…" for a run of those.
	Mark string
	Text string
	// Parts add up to Text. They are given where a line was reworded, and not replaced.
	Parts []Part
}

// DiffLines compares two texts. It leaves out no changed line.
func DiffLines(before, after string) []DiffLine {
	terminated := func(s string) string {
		if s == "" {
			return s
		}
		return strings.TrimSuffix(strings.ReplaceAll(s, "\r\n", "\n"), "\n") + "\n"
	}
	before, after = terminated(before), terminated(after)
	// The edits come from this very text, so they cannot be inconsistent with it.
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), diffContext)
	var lines []DiffLine
	next := 1
	skipTo := func(line int) {
		if n := line - next; n == 1 {
			lines = append(lines, DiffLine{Mark: "…", Text: "1 line stays"})
		} else if n > 1 {
			lines = append(lines, DiffLine{Mark: "…", Text: fmt.Sprintf("%d lines stay", n)})
		}
		next = line
	}
	for _, hunk := range unified.Hunks {
		skipTo(hunk.FromLine)
		for _, line := range hunk.Lines {
			mark := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}[line.Kind]
			lines = append(lines, DiffLine{Mark: mark, Text: strings.TrimSuffix(line.Content, "\n")})
			if line.Kind != udiff.Insert {
				next++
			}
		}
	}
	skipTo(strings.Count(before, "\n") + 1)
	markWords(lines)
	return lines
}

// Diff writes a comparison of two texts. Every wrapped line keeps its mark, so
// no text can pass for a line of another kind.
func (w *Writer) Diff(indent, before, after string) {
	styles := map[string]Style{"-": Red, "+": Green, "…": Dim}
	for _, line := range DiffLines(before, after) {
		if line.Parts == nil {
			w.Block(indent+line.Mark+" ", styles[line.Mark].Of(line.Text))
		} else {
			w.reworded(indent, line, styles[line.Mark])
		}
	}
}
