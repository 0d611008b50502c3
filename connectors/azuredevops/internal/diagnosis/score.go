package diagnosis

import (
	"bytes"
	"math/bits"
)

// The scale of weights and scores.
const (
	faint    = 15 // worth showing only if nothing else is
	moderate = 35
	strong   = 50 // a cause, unless what is around it says otherwise
)

// weigh judges a line by its own words.
func weigh(text []byte, s signal) int {
	if s&(evidence|failed|wrapper) == 0 || s&(passed|began|command|quoted) != 0 || s&(frame|labelled|crashed) == frame {
		return 0
	}
	weight := weighEvidence(s)
	switch {
	case s&(advice|reasoned) == advice:
		return 0
	case s&(wrapper|reasoned|crashed|asserted) == wrapper, s&labelled != 0 && isBareLabel(text):
		return faint
	case isBareVerdict(text, s):
		weight = moderate - 8
	case s&(warned|chatter) != 0 && s&(crashed|failed) == 0, s&tolerated != 0 && s&(crashed|failed|pinpoint) == 0:
		weight /= 3
	}
	if s&tidying != 0 {
		weight -= 18
	}
	if s&crashed == 0 && hasOwnClock(text) {
		weight -= 12
	}
	return max(weight, 1)
}

// weighEvidence takes the best kind of evidence, and a little for each other kind that agrees.
func weighEvidence(s signal) int {
	weight := faint
	switch {
	case s&crashed != 0:
		weight = strong + 15
	case s&(labelled|asserted) != 0:
		weight = strong + 5
	case s&pinpoint != 0:
		weight = strong
	case s&reasoned != 0:
		weight = moderate + 10
	case s&(failed|located|rooted) != 0:
		weight = moderate
	case s&refused != 0:
		weight = moderate - 8
	}
	kinds := bits.OnesCount32(uint32(s & (labelled | crashed | asserted | located | rooted)))
	if s&(reasoned|refused) != 0 {
		kinds++
	}
	return weight + 8*min(max(kinds-1, 0), 2)
}

// isBareVerdict reports whether a line only says that something failed, in a few words and with no reason, as
// "ERROR: Packaging failed." and "##[error]Packages failed to restore" do. The script around a tool ends so.
func isBareVerdict(text []byte, s signal) bool {
	const fewWords = 8
	if s&labelled == 0 || s&(reasoned|crashed|asserted|located|rooted) != 0 {
		return false
	}
	_, after, says := bytes.Cut(text, []byte("ailed"))
	return says && !bytes.ContainsAny(after, ":'\"/") && bytes.Count(bytes.TrimSpace(text), []byte(" ")) < fewWords
}

// isBareLabel reports whether a line is a label with no message, such as "[ERROR]" or "npm ERR!".
func isBareLabel(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) <= len("npm error") && (text[len(text)-1] == ']' || bytes.HasPrefix(text, []byte("npm ")))
}

// score judges line i by its words and by the course of the run around it.
// confirmed says that a failed test vouches for it.
func (w *window) score(i int) (score int, confirmed bool) {
	e := w.at(i)
	score = e.weight
	// Whatever a tool said last before it gave up may be the cause, in words that nobody foresaw.
	lastWords := i+1 < w.count && w.at(i+1).signals&wrapper != 0 || i+1 == w.count
	if (lastWords || e.signals&blamed != 0) && e.signals&(wrapper|passed|began|frame|quoted|command) == 0 && !e.isFiller() {
		score = max(score, faint+10)
	}
	// Yet they are as often a summary or a farewell, so they must not outscore an error that was spelled out long before.
	if lastWords && score > faint && e.weight < moderate && e.signals&(blamed|failed) == 0 && w.heading(i) == nil {
		return score + 8, false
	}
	if score <= faint || e.signals&wrapper != 0 && score < moderate {
		return score, false
	}

	underHeading := w.heading(i) != nil
	next, distance := w.nearest(i, 1, began|passed|failed|wrapper|command)
	switch {
	case e.signals&blamed != 0:
		score, confirmed = score+40, true
	case e.signals&failed != 0:
		score, confirmed = score+15, true
	case underHeading:
		score, confirmed = score+25, true
	case next == nil && i+reach < w.count:
	case next == nil || bytes.HasPrefix(next.text, []byte("##[error]")):
		// The agent speaks for the whole script, and so says less about the lines before than a tool would.
		score += 8 - distance/8
	case next.signals&(wrapper|failed) != 0:
		score += 18 - distance/4
	case next.signals&passed != 0:
		score -= 25
	default:
		score -= 10
	}
	if i+1 < w.count && w.at(i+1).signals&(tolerated|labelled) == tolerated {
		score -= 15
	}
	if w.followsAnError(i) {
		score -= 10
	}
	if w.deepInReport(i) {
		score -= 15
	}
	return score, confirmed
}

// deepInReport reports whether line i is far into a run of labelled lines. Some
// tools label every line of a report, whose start is the cause and whose rest is usage or advice.
func (w *window) deepInReport(i int) bool {
	const depth = 12
	for j := i; j >= i-depth; j-- {
		if j < w.oldest() || w.at(j).signals&labelled == 0 {
			return false
		}
	}
	return true
}

// followsAnError reports whether line i is likely the consequence of one just before it, which is at least as telling.
func (w *window) followsAnError(i int) bool {
	for j := i - 1; j >= max(w.oldest(), i-reach); j-- {
		if e := w.at(j); e.signals&(passed|began|command) != 0 {
			return false
		} else if e.weight >= max(w.at(i).weight, moderate) {
			return true
		}
	}
	return false
}

// recency favours what happened near the end. It falls slowly, since reports and clean-up can follow a cause for long.
func recency(linesAfter int) int { return max(0, 16-2*bits.Len(uint(linesAfter/32))) }
