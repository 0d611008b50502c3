package web

import (
	"slices"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

// troublesShown is how many steps in trouble a summary names. Its counts lead to all of them.
const troublesShown = 10

// step is a step of a set or, with Size, like steps: what they share, and then each of them.
type step struct {
	card
	Number, Size int
	// ShowSite, ShowRule and ShowState are true where the step differs from others around it.
	ShowSite, ShowRule, ShowState bool
	// Plain steps have nothing of their own to show but their targets.
	Plain, Own []step
}

// Large reports whether it is a set that opens with a summary.
func (c card) Large() bool { return len(c.Steps) > app.LargeSet }

// Listed gives the steps of a set. A large one has them in groups, which leave nothing out.
func (c card) Listed() (listed []step) {
	severalRules := slices.ContainsFunc(c.Steps, func(p *app.Plan) bool { return p.Rule != c.Rule })
	steps := make([]step, len(c.Steps))
	for i, p := range c.Steps {
		steps[i] = step{
			card: card{p, c.viewer}, Number: i + 1, ShowSite: p.Site != c.Site, ShowRule: severalRules, ShowState: p.Status != c.Status,
		}
	}
	if !c.Large() {
		return steps
	}
	for _, g := range c.Groups() {
		listed = append(listed, gather(g, steps))
	}
	return listed
}

func gather(g app.Group, steps []step) step {
	whole := steps[g.Places[0]]
	if len(g.Places) == 1 {
		return whole
	}
	first := whole.Plan
	shared := &app.Plan{
		Summary: g.Summary, Status: g.Status, Site: first.Site, Queued: first.Queued, Warnings: g.Warnings,
		Before: g.Before, IntendedAfter: g.IntendedAfter,
	}
	alike := !slices.ContainsFunc(g.Places, func(at int) bool {
		return steps[at].Rule != first.Rule || steps[at].EndedBy != first.EndedBy || steps[at].Note != first.Note
	})
	if alike {
		shared.Rule, shared.EndedBy, shared.Note = first.Rule, first.EndedBy, first.Note
	}
	for i, at := range g.Places {
		member, own := steps[at], *steps[at].Plan
		member.Plan, member.ShowSite, member.ShowState = &own, false, false
		own.Before, own.IntendedAfter, own.Warnings = nil, nil, nil
		if g.Each != nil {
			own.Before, own.IntendedAfter = g.Each[i].Before, g.Each[i].IntendedAfter
		}
		if alike {
			member.ShowRule, own.EndedBy = false, ""
		}
		if g.Each != nil || !alike || own.File() != "" || troubled(&own) || own.Written != nil && own.Created {
			whole.Own = append(whole.Own, member)
		} else {
			whole.Plain = append(whole.Plain, member)
		}
	}
	whole.Plan, whole.Size, whole.ShowRule = shared, len(g.Places), whole.ShowRule && alike
	return whole
}

func troubled(p *app.Plan) bool {
	return p.Failure != nil || p.Uncertain != nil || p.Written != nil && len(p.Differences)+len(p.Overwritten)+len(p.Overtaken) > 0
}

// Troubles are the first steps that failed, are in doubt, or met someone's change.
func (c card) Troubles() (steps []step) {
	for i, p := range c.Steps {
		if troubled(p) && len(steps) < troublesShown {
			steps = append(steps, step{card: card{p, c.viewer}, Number: i + 1})
		}
	}
	return steps
}

// Tallies counts the steps in each state that has any, in the order of a plan's life.
func (c card) Tallies() (tallies []slice) {
	for _, state := range ledger.States() {
		if n := c.Counts[state]; n > 0 {
			tallies = append(tallies, slice{State: state, Count: n})
		}
	}
	return tallies
}
