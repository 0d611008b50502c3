package app

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/ledger"
)

// LargeSet is the most steps that a preview shows one by one.
const LargeSet = 20

// Kind counts the steps of a set that have one operation, and change the same fields.
type Kind struct {
	Steps     int      `json:"steps"`
	Operation string   `json:"operation"`
	Fields    []string `json:"fields,omitempty"`
	// Warned counts those that have a warning.
	Warned int `json:"warned,omitempty"`
}

// kindsOf sums a set up, with the most common kind of step first.
func kindsOf(steps []*Plan) (kinds []Kind) {
	places := map[string]int{}
	for _, step := range steps {
		kind := Kind{Operation: step.Operation}
		if len(step.Before) > 0 {
			kind.Fields = slices.Sorted(maps.Keys(step.IntendedAfter))
		}
		name := string(ledger.MustJSON(kind))
		if _, known := places[name]; !known {
			places[name], kinds = len(kinds), append(kinds, kind)
		}
		if kinds[places[name]].Steps++; len(step.Warnings) > 0 {
			kinds[places[name]].Warned++
		}
	}
	slices.SortStableFunc(kinds, func(a, b Kind) int { return cmp.Compare(b.Steps, a.Steps) })
	return kinds
}

// Group is steps whose previews and statuses differ in nothing but the target. So the groups of a set show all that
// its steps would.
type Group struct {
	// Summary has "…" in place of the target, if there are several.
	Summary       string        `json:"summary"`
	Targets       []string      `json:"targets"`
	Status        ledger.State  `json:"status"`
	Site          string        `json:"site,omitempty"`
	StepName      string        `json:"stepName,omitempty"`
	Before        ledger.Values `json:"before,omitempty"`
	IntendedAfter ledger.Values `json:"intendedAfter,omitempty"`
	Warnings      []string      `json:"warnings,omitempty"`
	// First is the first step's place in the set, from 0.
	First int `json:"-"`
}

// Groups gathers a set's like steps. On any one target, the groups are in the order in which its steps run.
func (p *Plan) Groups() (groups []Group) {
	places, latest := map[string]int{}, map[[2]string]int{}
	for i, step := range p.Steps {
		g := Group{
			Summary: withoutWord(step.Summary, step.Target), Status: step.Status,
			Before: step.Before, IntendedAfter: step.IntendedAfter, Warnings: step.Warnings, First: i,
		}
		if step.record.Facts.Creates {
			g.StepName = step.StepName
		}
		if step.Site != p.Site {
			g.Site = step.Site
		}
		likeness, target := string(ledger.MustJSON(g)), [2]string{step.Site, step.Target}
		at, known := places[likeness]
		if last, met := latest[target]; !known || met && last >= at {
			at, groups = len(groups), append(groups, g)
		}
		places[likeness], latest[target] = at, at
		groups[at].Targets = append(groups[at].Targets, step.Target)
	}
	for i, g := range groups {
		if len(g.Targets) == 1 {
			groups[i].Summary = p.Steps[g.First].Summary
		}
	}
	return groups
}

func withoutWord(text, word string) string {
	words := strings.Split(text, " ")
	if at := slices.Index(words, word); at >= 0 {
		words[at] = "…"
	}
	return strings.Join(words, " ")
}

// mostStepsForAgents is the most steps that [Result.Condensed] leaves as they are.
const mostStepsForAgents = 100

// Condensed is the result for a reader who pays by the byte. A very large set has groups in place of its steps, and
// keeps only the steps that say more than their group does.
func (r Result) Condensed() Result {
	if r.Plan == nil {
		return r
	}
	set := *r.Plan
	if set.Notes = r.FoldedNotes(); len(r.Steps) > mostStepsForAgents {
		set.Grouped, set.Steps = r.Groups(), slices.DeleteFunc(slices.Clone(r.Steps), (*Plan).uneventful)
	}
	r.Plan = &set
	return r
}

func (p *Plan) uneventful() bool {
	if w := p.Written; w != nil {
		return w.Verified && !w.Created && len(w.Overwritten)+len(w.Overtaken) == 0 && w.ReceiptNote == ""
	}
	return p.Error == nil && p.Failure == nil && p.Uncertain == nil
}

// skippedStep matches the planner's note of a step that would change nothing.
var skippedStep = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^step \d+: .* already `) })

// FoldedNotes is the notes, with a count in place of a long run of steps that were skipped.
func (p *Plan) FoldedNotes() []string {
	if len(p.Notes) <= LargeSet {
		return p.Notes
	}
	others := slices.DeleteFunc(slices.Clone(p.Notes), skippedStep().MatchString)
	if skipped := len(p.Notes) - len(others); skipped > LargeSet {
		return append(others, Count(skipped, "more step")+" would change nothing, and are skipped.")
	}
	return p.Notes
}
