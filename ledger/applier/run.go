package applier

import (
	"context"
	"slices"
	"sync"

	"github.com/planledger/planledger/ledger"
)

const (
	// usualWidth is how many steps of a set are applied side by side, unless their connector knows better.
	usualWidth = 16
	// firstWidth holds until a step has opened the site's connector, or has ended without it.
	firstWidth = 1
	// lookAhead bounds [ledger.Run.Next].
	lookAhead = 8
)

// stepRun is what a step knows of the run of its set.
type stepRun struct {
	ledger.Run
	widths *widths
}

// widths has the connectors that a run has used, by site.
type widths struct{ connectors sync.Map }

// of is how many steps may be under way on a site.
func (w *widths) of(site string) int {
	connector, met := w.connectors.Load(site)
	if !met {
		return firstWidth
	}
	if widener, ok := connector.(ledger.Widener); ok {
		if width := widener.Width(); width > 0 {
			return width
		}
	}
	return usualWidth
}

// successors gives, for each step, the one that follows it directly on the same target, or -1.
func successors(steps []*ledger.Record, followers [][]int) []int {
	next := make([]int, len(steps))
	for i, r := range steps {
		next[i] = -1
		for _, j := range followers[i] {
			if steps[j].Site == r.Site && len(r.Targets) == 1 && slices.Equal(steps[j].Targets, r.Targets) {
				next[i] = j
				break
			}
		}
	}
	return next
}

func operationsAfter(steps []*ledger.Record, next []int, i int) (operations []string) {
	for i = next[i]; i >= 0 && len(operations) < lookAhead; i = next[i] {
		operations = append(operations, steps[i].Operation)
	}
	return operations
}

// firstCheck is the only check of a step that may be shared with the step before. A shared check can let a write
// through, but never end a plan: a refusal rests on a read of the plan's own.
func (w *write) firstCheck(ctx context.Context) (context.Context, verdict, error) {
	if w.run == nil {
		return w.check(ctx)
	}
	w.run.widths.connectors.Store(w.brief.Record.Site, w.connector)
	shared := w.run.Run
	w.run.After = ""
	if shared.After != "" && !w.writtenByOthers() {
		w.attempt.Run = &shared
		admitted, v, err := w.check(ctx)
		if w.attempt.Run = &w.run.Run; err != nil || v.clear() {
			return admitted, v, err
		}
		w.attempt.Seen = ledger.Observation{}
	}
	w.attempt.Run = &w.run.Run
	return w.check(ctx)
}

// writtenByOthers reports whether another plan of this ledger has written, or may have, a field that this one writes.
func (w *write) writtenByOthers() bool {
	for field := range w.brief.Plan.Preview.After {
		if len(w.brief.Expect.Also[field]) > 0 {
			return true
		}
	}
	return false
}
