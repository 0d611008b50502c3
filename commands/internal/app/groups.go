package app

import (
	"bytes"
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

// Group is like steps: what they share, once, and what each has of its own. So the groups of a set show all that its
// steps would.
type Group struct {
	// Summary has "…" in place of the target. It is the operation, if each step has a summary of its own.
	Summary string       `json:"summary"`
	Targets []string     `json:"targets"`
	Status  ledger.State `json:"status"`
	Site    string       `json:"site,omitempty"`
	Fields
	Warnings []string `json:"warnings,omitempty"`
	// Each is empty if the steps differ in nothing but the target.
	Each []Particulars `json:"each,omitempty"`
	// Count and TextLeftOut belong to a sample, whose Targets and Each are only the first.
	Count       int  `json:"count,omitempty"`
	TextLeftOut bool `json:"textLeftOut,omitempty"`
	// Places are those of the steps in the set, from 0.
	Places []int `json:"-"`
}

// Fields are some of a step's values.
type Fields struct {
	Before        ledger.Values `json:"before,omitempty"`
	IntendedAfter ledger.Values `json:"intendedAfter,omitempty"`
}

// Particulars is what one step does not share with its group.
type Particulars struct {
	Target   string `json:"target"`
	Summary  string `json:"summary,omitempty"`
	StepName string `json:"stepName,omitempty"`
	Fields
}

// Groups gathers the steps that make the very same change and, of the rest, those that change the same fields. On any
// one target, the groups are in the order in which its steps run.
func (p *Plan) Groups() (groups []Group) {
	changes, twins := make([]string, len(p.Steps)), map[string]int{}
	for i, step := range p.Steps {
		changes[i] = withoutWord(step.Summary, step.Target) + string(ledger.MustJSON(Fields{step.Before, step.IntendedAfter}))
		twins[changes[i]]++
	}
	places, latest := map[string]int{}, map[[2]string]int{}
	for i, step := range p.Steps {
		g := Group{Summary: step.Operation, Status: step.Status, Warnings: step.Warnings}
		if step.Site != p.Site {
			g.Site = step.Site
		}
		likeness, target := string(ledger.MustJSON(g)), [2]string{step.Site, step.Target}
		if twins[changes[i]] > 1 {
			likeness += changes[i]
		} else {
			likeness += string(ledger.MustJSON(slices.Sorted(maps.Keys(step.IntendedAfter))))
		}
		at, known := places[likeness]
		if !known || latest[target] > at {
			at, groups = len(groups), append(groups, g)
		}
		places[likeness], latest[target] = at, at
		groups[at].Targets, groups[at].Places = append(groups[at].Targets, step.Target), append(groups[at].Places, i)
	}
	for i := range groups {
		groups[i].divide(p.Steps)
	}
	return groups
}

// divide gives the group what all of its steps share, and each step the rest.
func (g *Group) divide(steps []*Plan) {
	first, ownSummary, differs := steps[g.Places[0]], false, map[string]bool{}
	summary := withoutWord(first.Summary, first.Target)
	for _, at := range g.Places {
		step := steps[at]
		ownSummary = ownSummary || withoutWord(step.Summary, step.Target) != summary || step.madeName() != ""
		for _, values := range []ledger.Values{step.Before, step.IntendedAfter, first.Before, first.IntendedAfter} {
			for name := range values {
				if !bytes.Equal(step.Before[name], first.Before[name]) || !bytes.Equal(step.IntendedAfter[name], first.IntendedAfter[name]) {
					differs[name] = true
				}
			}
		}
	}
	pick := func(step *Plan, own bool) Fields {
		picked := Fields{maps.Clone(step.Before), maps.Clone(step.IntendedAfter)}
		for _, values := range []ledger.Values{picked.Before, picked.IntendedAfter} {
			maps.DeleteFunc(values, func(name string, _ ledger.JSON) bool { return differs[name] != own })
		}
		return picked
	}
	if g.Fields = pick(first, false); !ownSummary {
		g.Summary = summary
	}
	if !ownSummary && len(differs) == 0 {
		return
	}
	for _, at := range g.Places {
		own := Particulars{Target: steps[at].Target, StepName: steps[at].madeName(), Fields: pick(steps[at], true)}
		if ownSummary {
			own.Summary = steps[at].Summary
		}
		g.Each = append(g.Each, own)
	}
}

// madeName is the name by which other steps refer to what this one creates.
func (p *Plan) madeName() string {
	if p.record.Facts.Creates {
		return p.StepName
	}
	return ""
}

func withoutWord(text, word string) string {
	words := strings.Split(text, " ")
	if at := slices.Index(words, word); at >= 0 {
		words[at] = "…"
	}
	return strings.Join(words, " ")
}

// skippedStep matches the planner's note of a step that would change nothing.
var skippedStep = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^step \d+: .* already `) })

// FoldedNotes is the notes, with one line for any that say the same of many steps.
func (p *Plan) FoldedNotes() (folded []string) {
	if len(p.Notes) <= LargeSet {
		return p.Notes
	}
	gistOf := func(note string) string {
		if skippedStep().MatchString(note) {
			return "skipped, since they would change nothing."
		}
		_, gist, _ := strings.Cut(note, ": ")
		return gist
	}
	counts, said := map[string]int{}, map[string]bool{}
	for _, note := range p.Notes {
		counts[gistOf(note)]++
	}
	for _, note := range p.Notes {
		switch gist := gistOf(note); {
		case gist == "" || counts[gist] <= LargeSet:
			folded = append(folded, note)
		case !said[gist]:
			folded, said[gist] = append(folded, Count(counts[gist], "write")+": "+gist), true
		}
	}
	return folded
}
