package diagnosis

import (
	"cmp"
	"slices"
)

const (
	// suspectsKept bounds the memory and the time that a log full of errors can take.
	suspectsKept = 64
	// A suspect gives way to a later one that scores the same, once it is this many lines
	// old and a sixteenth of the log has passed. So a long log does not mean many changes.
	staleAfter = 2000
	// After this many suspects of one kind, more of it are nothing new.
	crowd = 8
	// Of lines with one shape the first is shown, unless a later one scores this much more.
	clearlyBetter = 20
)

// A suspect is a line that may be the cause, standing for all lines of its shape.
type suspect struct {
	Line
	context   []Line
	signals   signal
	score     int
	confirmed bool
	shape     uint64
	// kind is shared by suspects that one tool printed for one purpose.
	kind uint64
	// standing is its claim to stay in the lineup: its score, or less if it was nothing new.
	standing int
	// place is where it entered the window, and last where the last line that it stands for did.
	place, last int
}

// A tally counts the lines of one shape.
type tally struct {
	shape              uint64
	count, first, last int
}

// tallies forget a shape when another takes its slot, which only costs a count.
type tallies [1 << 12]tally

func (ts *tallies) slot(shape uint64) *tally { return &ts[(shape^shape>>32)%uint64(len(ts))] }

// add counts a line, and returns how many of its shape came before it.
func (ts *tallies) add(shape uint64, number int) int {
	t := ts.slot(shape)
	if t.shape != shape {
		*t = tally{shape: shape, first: number}
	}
	t.count, t.last = t.count+1, number
	return t.count - 1
}

// A lineup keeps the best suspects seen so far.
type lineup struct {
	suspects      []*suspect
	byShape       map[uint64]*suspect
	weakest       *suspect
	shapes, kinds tallies
	series        series
}

// consider judges line i of the window. Near the end of the log there is room for all.
func (l *lineup) consider(w *window, i int, nearEnd bool) {
	e := w.at(i)
	l.series.endAt(e)
	score, confirmed := w.score(i)
	if score < faint {
		return
	}
	shape, kind := shapeOf(e.text), openingOf(e.text)^uint64(e.signals&labelled)
	opener := l.series.join(e, i, kind, score, confirmed)
	repeats, standing := l.shapes.add(shape, i), score
	if repeats > 0 || l.kinds.add(kind, i) >= crowd {
		standing -= moderate
	}

	s := l.byShape[shape]
	switch {
	case s != nil:
		s.Repeats++
		if score < s.score+clearlyBetter {
			s.score = max(s.score, score)
			return
		}
		repeats, standing = s.Repeats, s.standing+score-s.score
	case len(l.suspects) < suspectsKept || nearEnd:
		s = &suspect{}
		l.suspects = append(l.suspects, s)
	default:
		s = l.weakest
		if standing < s.standing || standing == s.standing && i-s.place < max(staleAfter, i/16) {
			return
		}
		delete(l.byShape, s.shape)
	}
	*s = suspect{
		Line: e.line(longestCause), context: w.context(i), signals: e.signals,
		score: score, standing: standing, confirmed: confirmed, shape: shape, kind: kind, place: i, last: i,
	}
	if opener != nil {
		opener.suspect, opener.place = s, i
	}
	s.Repeats, l.byShape[shape] = repeats, s
	l.weakest = slices.MinFunc(l.suspects, func(a, b *suspect) int { return cmp.Or(a.standing-b.standing, a.Number-b.Number) })
}

// rank orders the suspects, best first, by what is known only at the end of the log.
func (l *lineup) rank(places int) []*suspect {
	for _, s := range l.suspects {
		if t := l.shapes.slot(s.shape); t.shape == s.shape {
			s.last = max(s.last, t.last)
			// The run went on after each time but the last, so this is likely its background.
			if t.count >= 3 && !s.confirmed && !fromCompiler(s.signals) && s.signals&crashed == 0 {
				s.score -= min(2*t.count, 24, (t.last-t.first)/2)
			}
		}
		s.score += recency(places - 1 - s.last)
	}
	byScore := func(a, b *suspect) int { return cmp.Or(b.score-a.score, a.Number-b.Number) }
	slices.SortFunc(l.suspects, byScore)
	// Many suspects of one kind must not crowd out a single one of another.
	earlier := map[uint64]int{}
	for _, s := range l.suspects {
		s.score -= min(8*earlier[s.kind], 32)
		earlier[s.kind]++
	}
	slices.SortFunc(l.suspects, byScore)
	return l.suspects
}
