package ledger

import (
	"fmt"
	"time"
)

// Spend counts a claim of one of actor's plans, and returns spent, which it
// changes in place. Claims are counted only while a cap could need them.
func (p Policy) Spend(spent map[string][]Tally, actor string, now time.Time) map[string][]Tally {
	var longest Duration
	for _, c := range p.Caps {
		if c.Actor.Match(actor) {
			longest = max(longest, c.Per)
		}
	}
	if longest == 0 {
		return spent
	}
	if spent == nil {
		spent = map[string][]Tally{}
	}
	tallies := within(spent[actor], longest, now)
	if n := len(tallies); n > 0 && tallies[n-1].Second == now.Unix() {
		tallies[n-1].Claims++
	} else {
		tallies = append(tallies, Tally{Second: now.Unix(), Claims: 1})
	}
	spent[actor] = tallies
	return spent
}

// OverCap refuses more writes for actor if they would pass a cap.
func (p Policy) OverCap(spent map[string][]Tally, actor string, writes int, now time.Time) *Error {
	for _, c := range p.Caps {
		if !c.Actor.Match(actor) {
			continue
		}
		used := 0
		for _, t := range within(spent[actor], c.Per, now) {
			used += t.Claims
		}
		if used+writes > c.Writes {
			rule := fmt.Sprintf("cap of %d writes per %s", c.Writes, c.Per)
			return Errorf(PolicyDenied, "%s has made %d writes, and %d more would pass the %s", actor, used, writes, rule).
				WithHint("Wait until earlier writes no longer count towards the cap, or ask a person to raise the cap.").
				WithDetails(Details{Rule: rule})
		}
	}
	return nil
}

// within drops the tallies that lie wholly before the period.
func within(tallies []Tally, per Duration, now time.Time) []Tally {
	start := now.Add(-time.Duration(per)).Unix()
	for len(tallies) > 0 && tallies[0].Second < start {
		tallies = tallies[1:]
	}
	return tallies
}
