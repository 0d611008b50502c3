// Package diagnosis finds the lines of a failed task's log that show why it
// failed. It reads the log once, in constant memory, and does no other I/O.
//
// Each line is cleaned, and matched against a vocabulary that many tools share.
// Its weight is then corrected by what is around it: an error that a passing
// test printed counts for little, and one under a failed test or just before a
// tool gave up counts for more. The best lines, their context and the end of
// the log share the budget.
package diagnosis

import (
	"bytes"
	"io"
)

// DefaultBudget is the budget that Diagnose uses when it is given none.
const DefaultBudget = 4 << 10

// debugMark begins what the agent prints of its own work in a run made with system.debug. Such lines
// come by the thousand, between a tool's own, and quote scripts and errors that were handled.
const debugMark = "##[debug]"

// A Line is one cleaned line of a log.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
	// Repeats counts the other lines like this one that were folded into it.
	Repeats int `json:"repeats,omitempty"`
	// Rank is its place among a report's lines by how telling it is, from 0.
	Rank int `json:"-"`
}

// A Report is the part of a log that explains its failure.
type Report struct {
	// Cause is the likeliest single line, and is also among Lines. Its Number is 0 if the log has no text, or nothing fits.
	Cause Line `json:"cause"`
	// Lines are in the log's order. A gap in their numbers is a part left out.
	Lines []Line `json:"lines"`
	// TotalLines is the length of the log, and OmittedLines how many of them are not in Lines.
	TotalLines   int `json:"totalLines"`
	OmittedLines int `json:"omittedLines"`
	// MoreAt holds the first few numbers of lines that also look like failures, but did not fit.
	MoreAt []int `json:"moreAt,omitempty"`
	// Signature is equal for logs that fail alike, and empty if the log has no text.
	Signature string `json:"signature"`
}

// Diagnose reads log to its end. The report's Lines, as JSON, take at most
// budget bytes; zero means DefaultBudget. If reading fails, the error comes with
// a report on the part that was read.
func Diagnose(log io.Reader, budget int) (Report, error) {
	if budget <= 0 {
		budget = DefaultBudget
	}
	var (
		lines    = NewReader(log)
		phrases  = vocabularyMatcher()
		recent   = &window{}
		suspects = &lineup{byShape: map[uint64]*suspect{}}
		failures signer
	)
	for lines.Next() {
		text := lines.cleanedWithEnd()
		if len(text) == 0 || bytes.HasPrefix(text, []byte(debugMark)) {
			continue
		}
		signals, focus := phrases.read(text)
		if e := recent.push(lines.Number(), text, signals, focus); signals&(failed|wrapper|passed) == failed {
			failures.add(e.text)
		}
		if recent.count > lookahead {
			suspects.consider(recent, recent.count-1-lookahead, false)
		}
	}
	for i := max(recent.count-lookahead, 0); i < recent.count; i++ {
		suspects.consider(recent, i, true)
	}

	report := Report{Lines: []Line{}, TotalLines: lines.Number()}
	if recent.count > 0 {
		ranked := suspects.rank(recent.count)
		if len(ranked) == 0 {
			ranked = []*suspect{{Line: recent.at(recent.count - 1).line(longestCause)}}
		}
		report.Signature = failures.sign(ranked)
		shown := choose(ranked, recent.ending(), budget)
		report.Cause, report.MoreAt = shown.lines[ranked[0].Number], shown.leftOut(ranked)
		report.Lines = append(report.Lines, shown.inOrder()...)
	}
	report.OmittedLines = report.TotalLines - len(report.Lines)
	return report, lines.Err()
}
