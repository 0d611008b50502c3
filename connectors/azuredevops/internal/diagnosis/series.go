package diagnosis

// Errors come in series, and the later ones mostly follow from the first. Yet the later ones stand nearer to the
// end of the log, where scores are higher. So the first of a series is given the best score of any in it.

// An opener is the first error of a series.
type opener struct {
	// suspect stands for it, for as long as the lineup has not given its place to another line.
	suspect *suspect
	place   int
	weight  int
	kind    uint64
	// last is the place of the series' latest error.
	last int
}

// series holds the series that may still go on.
type series struct {
	// A compiler's errors, and those of failed tests, are a series however far apart they are.
	compiler, tests opener
	// Other errors are one while they begin alike and follow closely.
	burst opener
}

func fromCompiler(s signal) bool { return s&(labelled|pinpoint) == labelled|pinpoint }

// endAt ends the series that a line shows to have been survived.
func (s *series) endAt(e *entry) {
	if e.signals&command != 0 {
		*s = series{}
	} else if e.signals&(passed|began) != 0 {
		s.compiler, s.burst = opener{}, opener{}
	}
}

// join adds the line at place i to its series. If it begins one, the caller notes its suspect in the result.
func (s *series) join(e *entry, i int, kind uint64, score int, confirmed bool) *opener {
	// A few more telling words do not make a later error the cause.
	const wording = 8
	if e.weight < strong || e.signals&(crashed|wrapper|failed) != 0 {
		return nil
	}
	first, belongs := &s.burst, s.burst.kind == kind && i-s.burst.last <= reach && e.weight <= s.burst.weight+wording
	if fromCompiler(e.signals) {
		first, belongs = &s.compiler, true
	} else if confirmed {
		first, belongs = &s.tests, e.weight <= s.tests.weight+wording
	}
	if !belongs || first.suspect == nil || first.suspect.place != first.place {
		*first = opener{weight: e.weight, kind: kind, last: i}
		return first
	}
	first.last, first.suspect.last = i, i
	first.suspect.score = max(first.suspect.score, score+1)
	first.suspect.standing = max(first.suspect.standing, first.suspect.score)
	return nil
}
