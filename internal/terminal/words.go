package terminal

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
)

// Part is a stretch of a line in a comparison.
type Part struct {
	Text    string
	Changed bool
}

// word matches one word, or one other character. Scripts that put no spaces between words go by the character.
var word = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\pM*|[^\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\pP\pS\pZ\pC]+|.`)
})

// markWords compares each run of removed lines with the added lines that follow it.
func markWords(lines []DiffLine) {
	take := func(mark string) (run []DiffLine) {
		n := 0
		for n < len(lines) && lines[n].Mark == mark {
			n++
		}
		run, lines = lines[:n], lines[n:]
		return run
	}
	for len(lines) > 0 {
		if removed := take("-"); len(removed) == 0 {
			lines = lines[1:]
		} else if added := take("+"); len(added) > 0 {
			compareWords(removed, added)
		}
	}
}

// compareWords gives no parts to lines that have little in common, where marks would only be noise.
func compareWords(removed, added []DiffLine) {
	before, after := wordLines(removed), wordLines(added)
	var was, is []Part
	at, changed := 0, 0
	for _, edit := range udiff.Lines(before, after) {
		same := Part{Text: before[at:edit.Start]}
		was, is = append(was, same, Part{before[edit.Start:edit.End], true}), append(is, same, Part{edit.New, true})
		at, changed = edit.End, changed+edit.End-edit.Start
	}
	if same := len(before) - changed; 2*same > min(len(before), len(after)) {
		deal(removed, append(was, Part{Text: before[at:]}))
		deal(added, append(is, Part{Text: before[at:]}))
	}
}

// wordLines puts each word on a line, and an empty line where one of the lines ends.
func wordLines(lines []DiffLine) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(word().ReplaceAllString(line.Text, "$0\n") + "\n")
	}
	return b.String()
}

// deal gives each line its share of parts, whose text is in the form of [wordLines].
func deal(lines []DiffLine, parts []Part) {
	for _, part := range parts {
		var text strings.Builder
		flush := func() {
			if text.Len() > 0 {
				lines[0].Parts = append(lines[0].Parts, Part{text.String(), part.Changed})
			}
			text.Reset()
		}
		for token := range strings.Lines(part.Text) {
			if text.WriteString(token[:len(token)-1]); token == "\n" {
				flush()
				lines = lines[1:]
			}
		}
		flush()
	}
}

// reworded writes a line with its changed words in reverse video. With no colour, a line that wraps has carets
// under them.
func (w *Writer) reworded(indent string, line DiffLine, style Style) {
	var changed []bool
	var whole strings.Builder
	for _, part := range line.Parts {
		n, _ := whole.WriteString(strings.ReplaceAll(Clean(part.Text), "\t", "    "))
		changed = append(changed, slices.Repeat([]bool{part.Changed}, n)...)
	}
	rest, indent := whole.String(), Inline(indent)
	rows := Wrap(rest, max(w.Columns-Width(indent)-2, 20))
	for _, row := range rows {
		// Wrapping has dropped the space before a row.
		skipped := strings.Index(rest, row)
		marks := changed[skipped:][:len(row)]
		rest, changed = rest[skipped+len(row):], changed[skipped+len(row):]
		painted, carets := w.paint(style, indent+line.Mark+" "), ""
		for len(row) > 0 {
			n := slices.Index(marks, !marks[0])
			if n < 0 {
				n = len(row)
			}
			look, under := style, " "
			if marks[0] {
				look, under = style+";7", "^"
			}
			painted, carets = painted+w.paint(look, row[:n]), carets+strings.Repeat(under, Width(row[:n]))
			row, marks = row[n:], marks[n:]
		}
		w.raw(strings.TrimRight(painted, " ") + "\n")
		if carets = strings.TrimRight(carets, " "); carets != "" && !w.Colour && len(rows) > 1 {
			w.raw(indent + "^ " + carets + "\n")
		}
	}
}
