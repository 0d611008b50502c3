package app

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// These size the answers of a reader who pays by the byte. The budgets are bytes of JSON.
const (
	groupsBudget, createdBudget, troubleBudget = 1000, 250, 4000

	sampledTargets = 3
	stepsInAPage   = 100
	summaryInARow  = 60
	stepCursor     = "step-"
)

// Condensed is the result for a reader who pays by the byte. A plan stays whole. A set's steps leave out what the set
// says, and a large set gives a sample of them, with a cursor for [Result.StepsFrom].
func (r Result) Condensed() Result {
	if r.Plan == nil || len(r.Steps) == 0 {
		return r
	}
	set := *r.Plan
	set.Notes, set.Events = r.FoldedNotes(), nil
	if len(r.Steps) <= LargeSet {
		set.Steps = r.briefSteps(r.Steps)
	} else {
		if set.Steps, set.Grouped = r.notableSteps(), r.sampleGroups(); len(set.Grouped) == 0 {
			set.Overview = nil
		}
		set.More, r.Cursor = "This is a sample."+r.leftOutOf(&set)+" ledger_show with cursor gives every step.", stepCursor+"1"
	}
	r.Plan = &set
	return r
}

// leftOutOf counts the trouble and the warnings that a sample has no room for, since the set's counts do not show them.
func (p *Plan) leftOutOf(sample *Plan) (sentences string) {
	var troubled, applied, warned int
	for _, step := range p.Steps {
		if step.troubled() && !slices.ContainsFunc(sample.Steps, func(s *Plan) bool { return s.PlanID == step.PlanID }) {
			if troubled++; step.Written != nil {
				applied++
			}
		}
		if step.Status.Waiting() && len(step.Warnings) > 0 {
			warned++
		}
	}
	for _, g := range sample.Grouped {
		if len(g.Warnings) > 0 {
			warned -= g.Count
		}
	}
	if troubled > 0 {
		sentences = fmt.Sprintf(" It leaves out %s in trouble, %d of them applied.", Count(troubled, "step"), applied)
	}
	if warned > 0 {
		sentences += " It leaves out the warnings of " + Count(warned, "step") + "."
	}
	return sentences
}

// StepsFrom gives a page of a set's steps as groups, with nothing cut. A cursor is a step's place in the set, so it
// holds while the set runs.
func (r Result) StepsFrom(cursor string) Result {
	if r.Plan == nil {
		return r
	}
	number, ours := strings.CutPrefix(cursor, stepCursor)
	first, err := strconv.Atoi(number)
	if !ours || err != nil || first < 1 || first > len(r.Steps) {
		return Failure(ledger.Errorf(ledger.InputInvalid, "cursor: %.40q is not one of this plan's", cursor).
			WithHint("Give the cursor that came with this change set, or none."))
	}
	last := min(first-1+stepsInAPage, len(r.Steps))
	part := Plan{Site: r.Site, Steps: r.Steps[first-1 : last]}
	page := &Plan{
		PlanID: r.PlanID, Status: r.Status, Site: r.Site, Counts: r.Counts, Next: r.Next, Grouped: part.Groups(),
		Summary: fmt.Sprintf("Steps %d to %d of %d", first, last, len(r.Steps)),
		Steps:   r.briefSteps(slices.DeleteFunc(slices.Clone(part.Steps), func(s *Plan) bool { return !s.troubled() && !s.made() })),
	}
	if last < len(r.Steps) {
		r.Cursor = stepCursor + strconv.Itoa(last+1)
	}
	r.Plan = page
	return r
}

// Rows is a list with a short row for each plan.
func (r Result) Rows() Result {
	r.Plans = slices.Clone(r.Plans)
	for i, p := range r.Plans {
		row := &Plan{
			PlanID: p.PlanID, Status: p.Status, Summary: p.Summary, Queued: p.Queued, SetID: p.SetID, Counts: p.Counts, Next: p.Next,
		}
		if len(row.Summary) > summaryInARow {
			row.Summary = strings.ToValidUTF8(row.Summary[:summaryInARow], "") + "…"
		}
		if p.IsSet() {
			row.Reason = p.Reason
		}
		switch {
		case p.Written != nil && p.troubled():
			row.Notes = []string{"Its receipt has something to report: see ledger_show."}
		case p.Status.Waiting() && len(p.Warnings) > 0:
			row.Notes = []string{"It has warnings: see ledger_show."}
		}
		r.Plans[i] = row
	}
	return r
}

func (p *Plan) troubled() bool {
	if w := p.Written; w != nil {
		return !w.Verified || len(w.Overwritten)+len(w.Overtaken) > 0 || w.ReceiptNote != ""
	}
	return p.Error != nil || p.Failure != nil || p.Uncertain != nil
}

// urgency puts a colleague's lost edit first. A failed step comes last: it changed nothing, and the set's counts show it.
func (p *Plan) urgency() int {
	switch {
	case p.Written != nil && len(p.Overwritten) > 0:
		return 2
	case p.Written != nil || p.Uncertain != nil:
		return 1
	}
	return 0
}

func (p *Plan) made() bool { return p.Written != nil && p.Created }

// briefSteps leaves out of each step what the set says, and the text of a write that landed as planned.
func (p *Plan) briefSteps(steps []*Plan) (brief []*Plan) {
	for _, step := range steps {
		short := &Plan{PlanID: step.PlanID, Status: step.Status, Summary: step.Summary, StepName: step.madeName()}
		switch {
		case step.troubled():
			short = new(*step)
		case step.Written != nil:
			short.Written = &Written{Verified: true, Key: step.Key, Created: step.Created}
			if step.Created {
				short.URL = step.URL
			}
		default:
			short.Operation, short.Target, short.Warnings = step.Operation, step.Target, step.Warnings
			short.ErasedAt, short.IntendedAfter, short.Next = step.ErasedAt, step.IntendedAfter, step.Next
			if len(step.Before) > 0 {
				short.Before = step.Before
			}
		}
		if step.Site != p.Site {
			short.Site = step.Site
		}
		brief = append(brief, short)
	}
	return brief
}

// notableSteps are the steps in the worst trouble, and the first that created something.
func (p *Plan) notableSteps() []*Plan {
	var troubled, made []*Plan
	for _, step := range p.Steps {
		if step.troubled() {
			troubled = append(troubled, step)
		} else if step.made() {
			made = append(made, step)
		}
	}
	slices.SortStableFunc(troubled, func(a, b *Plan) int { return b.urgency() - a.urgency() })
	return slices.Concat(within(troubleBudget, p.briefSteps(troubled)), within(createdBudget, p.briefSteps(made)))
}

// sampleGroups are the first groups of steps that have yet to run, each with its first targets. Those with warnings
// come first, and are given even where their text is too long.
func (p *Plan) sampleGroups() []Group {
	var warned, rest []Group
	for _, g := range p.Groups() {
		if !g.Status.Waiting() {
			continue
		}
		g.Count, g.Targets, g.Each = len(g.Targets), g.Targets[:min(len(g.Targets), sampledTargets)], g.Each[:min(len(g.Each), 1)]
		if sizeOf(g) > groupsBudget {
			g.Fields, g.Each, g.TextLeftOut = Fields{}, nil, true
		}
		if len(g.Warnings) > 0 {
			warned = append(warned, g)
		} else {
			rest = append(rest, g)
		}
	}
	return within(groupsBudget, append(warned, rest...))
}

// within is the first items that fit the budget, and at least one.
func within[T any](budget int, items []T) []T {
	for i, item := range items {
		if budget -= sizeOf(item); budget < 0 {
			return items[:max(i, 1)]
		}
	}
	return items
}

func sizeOf[T any](item T) int {
	data, _ := json.Marshal(item) //nolint:errchkjson // Encoding the answer reports whatever fails here.
	return len(data)
}
