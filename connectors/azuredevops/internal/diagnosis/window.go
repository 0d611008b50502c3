package diagnosis

import "bytes"

const (
	// A line is judged only when lookahead more have been read, since what follows an error tells whether it mattered.
	lookahead = 200
	// windowSize also leaves room for what came before that line. It is a power of two.
	windowSize = 256
	// reach is how far a line's neighbours bear on it.
	reach = 40
)

// An entry is a line in the window. Blank lines never enter it.
type entry struct {
	number  int
	text    []byte
	signals signal
	// weight is what the line's own words say for it.
	weight int
}

// A window holds the latest lines, by their place among all that entered it.
type window struct {
	entries   [windowSize]entry
	count     int
	lastBegan int
}

func (w *window) at(i int) *entry { return &w.entries[uint(i)%windowSize] }

func (w *window) oldest() int { return max(w.count-windowSize, 0) }

func (w *window) push(number int, text []byte, signals signal, focus int) *entry {
	// What is announced takes one line, or goes on in lines that start with ">".
	if before := w.at(w.count - 1).signals; w.count > 0 && before&announcing != 0 {
		if before&labelled == 0 || bytes.HasPrefix(bytes.TrimSpace(text), []byte("> ")) {
			signals |= labelled | announcing
		}
	}
	e := w.at(w.count)
	e.number, e.signals, e.text = number, signals, appendClipped(e.text[:0], text, focus, longestCause)
	e.weight = weigh(e.text, signals)
	w.count++
	if signals&began != 0 {
		w.lastBegan = w.count
	} else if signals&failed != 0 && w.lastBegan > w.oldest() {
		w.blameOutputOf(e.text)
	}
	return e
}

// blameOutputOf marks what was printed under the name of the test that verdict
// reports. Some runners give their verdicts long after the output, all together.
func (w *window) blameOutputOf(verdict []byte) {
	blaming := false
	for i := w.oldest(); i < w.count-1; i++ {
		switch e := w.at(i); {
		case e.signals&began != 0:
			name := e.text[bytes.LastIndexByte(e.text, ' '):]
			_, after, named := bytes.Cut(verdict, name)
			blaming = named && (len(after) == 0 || after[0] == ' ')
		case e.signals&(passed|failed) != 0:
			blaming = false
		case blaming:
			e.signals |= blamed
		}
	}
}

// nearest finds the closest line with any of signals, going from i by step. It is nil if there is none within reach.
func (w *window) nearest(i, step int, signals signal) (found *entry, distance int) {
	last := min(reach, w.count-1-i)
	if step < 0 {
		last = min(reach, i-w.oldest())
	}
	for distance = 1; distance <= last; distance++ {
		if e := w.at(i + step*distance); e.signals&signals != 0 {
			return e, distance
		}
	}
	return nil, 0
}

// heading is the report of a failed test that line i stands under, if any.
func (w *window) heading(i int) *entry {
	if e, _ := w.nearest(i, -1, began|passed|failed|wrapper|command); e != nil && e.signals&(failed|wrapper) == failed {
		return e
	}
	return nil
}

// context gives the lines that help to understand line i, the most helpful first.
func (w *window) context(i int) []Line {
	const linesBefore, linesAfter = 5, 10
	var lines []Line
	if e := w.heading(i); e != nil {
		lines = append(lines, e.line(longestContext))
	}
	before, after := w.run(i, -1, linesBefore), w.run(i, 1, linesAfter)
	// An explanation mostly follows its error, so two lines after it go with each one before.
	for n := range linesBefore {
		lines = append(lines, after[min(2*n, len(after)):min(2*n+2, len(after))]...)
		lines = append(lines, before[min(n, len(before)):min(n+1, len(before))]...)
	}
	return lines
}

// run gives up to limit lines from beside line i. It stops where another subject
// begins, keeps only the nearest stack frames, and folds repeats.
func (w *window) run(i, step, limit int) []Line {
	const framesKept = 3
	var lines []Line
	frames, previous := 0, uint64(0)
	for j := i + step; j >= max(w.oldest(), i-reach) && j < min(w.count, i+reach) && len(lines) < limit; j += step {
		e := w.at(j)
		if e.signals&(passed|began) != 0 || step < 0 && bytes.HasPrefix(bytes.TrimSpace(e.text), []byte("at ")) {
			break
		}
		if e.signals&frame != 0 {
			frames++
		}
		switch shape := shapeOf(e.text); {
		case e.signals&frame != 0 && frames > framesKept, e.isFiller():
		case shape == previous && len(lines) > 2:
			lines[len(lines)-1].Repeats++
		default:
			lines, previous = append(lines, e.line(longestContext)), shape
		}
		if step < 0 && e.signals&command != 0 {
			break
		}
	}
	return lines
}

// isFiller reports whether a line is a rule, a fold mark or stock advice.
func (e *entry) isFiller() bool {
	return e.signals&(advice|reasoned) == advice || e.signals&labelled != 0 && isBareLabel(e.text) ||
		len(bytes.Trim(bytes.TrimPrefix(e.text, []byte("[INFO]")), "=-_*#│╷╵─ \t")) == 0 ||
		bytes.HasPrefix(e.text, []byte("##[section]")) || bytes.HasPrefix(e.text, []byte("##[endgroup]"))
}

func (e *entry) line(limit int) Line {
	if e.weight >= strong {
		limit = longestCause
	}
	return Line{Number: e.number, Text: string(appendClipped(nil, e.text, 0, limit))}
}
