package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// rejectionLasts is how long a rejection is told to whoever plans or reviews the same write.
const rejectionLasts = 24 * time.Hour

// warnIfRejected warns of each write of a waiting plan or set that a person has lately rejected.
// A failed look is no reason to fail.
func (qs *Queries) warnIfRejected(ctx context.Context, p *Plan) {
	queries, err := qs.conn.Projections()
	if err != nil || !p.AwaitsApproval() && p.Status != ledger.Planned {
		return
	}
	filter := projections.Filter{States: []ledger.State{ledger.Rejected}, Since: time.Now().Add(-rejectionLasts - ledger.MaxTTL)}
	if filter.Operation = p.Operation; len(p.record.Targets) > 0 && !ledger.IsRef(p.record.Targets[0].ID) {
		filter.Target = p.record.Targets[0].ID
	}
	page, _ := queries.List(ctx, projections.ListQuery{Filter: filter, Limit: ledger.MaxSetSteps, PreviewOnly: true})
	rejected := map[string]*ledger.Record{}
	for _, item := range slices.Backward(page.Plans) {
		if time.Since(item.Record.Updated) < rejectionLasts {
			rejected[item.Record.Fingerprint] = item.Record
		}
	}
	// The warnings are shared with the stored plan, so they are copied.
	if r := rejected[p.record.Fingerprint]; r != nil {
		p.Warnings = append(slices.Clip(p.Warnings), rejection(r, "this same write"))
	}
	var first *ledger.Record
	var again []int
	for i, step := range p.Steps {
		if r := rejected[step.record.Fingerprint]; r != nil && step.Status.Waiting() {
			if again = append(again, i+1); first == nil {
				first = r
			}
		}
	}
	if first != nil {
		what := fmt.Sprintf("the same write as step %d", again[0])
		if len(again) > 1 {
			what += fmt.Sprintf(" (%d of these steps were rejected)", len(again))
		}
		p.Warnings = append(p.Warnings, rejection(first, what))
	}
}

func rejection(r *ledger.Record, what string) string {
	id, note := r.ID, ""
	if r.Step != nil {
		id = r.Step.SetID
	}
	if r.Note != "" {
		note = fmt.Sprintf(", with the note %q", r.Note)
	}
	return fmt.Sprintf("%s rejected %s at %s, in plan %s%s. Go on only if they have changed their mind.",
		r.EndedBy, what, r.Updated.UTC().Format(time.RFC3339), id, note)
}
