package planner

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
)

// expansionsAtOnce is how many requests of one set are expanded side by side.
const expansionsAtOnce = 4

// expands reports whether the draft is a request that stands for several steps.
func (d *draft) expands() bool {
	expander, can := d.connector.(ledger.Expander)
	return d.list != nil || can && d.err == nil && expander.Expands(d.Step)
}

// expand puts the steps that each request stands for in its place. The order's identity stays that of the requests,
// because the same request stands for other steps once some of them are applied.
func (p Planner) expand(ctx context.Context, o *order) error {
	expansions, found := make([]*ledger.Expansion, len(o.drafts)), false
	var group errgroup.Group
	group.SetLimit(expansionsAtOnce)
	for i, d := range o.drafts {
		if d.stored || !d.expands() {
			continue
		}
		found = true
		group.Go(func() error {
			expansions[i], d.err = p.expansionOf(ctx, d, o.prepared.Policy)
			return nil
		})
	}
	if _ = group.Wait(); !found { // each draft keeps its own error
		return nil
	}
	alone := len(o.drafts) == 1 && o.drafts[0].Line == 0
	if alone && o.drafts[0].err != nil {
		return o.drafts[0].err
	}
	var drafts []*draft
	for i, request := range o.drafts {
		if expansions[i] == nil {
			drafts = append(drafts, request)
			continue
		}
		o.notes = append(o.notes, expansions[i].Notes...)
		for _, step := range expansions[i].Steps {
			step.Site, step.Line = request.Site, cmp.Or(step.Line, request.Line)
			d := p.parseFor(request.driver, step, request.connector, nil)
			d.typedFile = request.typedFile
			if d.expands() {
				return fmt.Errorf("the %s connector expanded %s to a step that expands again", d.driver, request.Operation)
			}
			// In a file, a fault is reported under the number of the request, which is what the user can find.
			if d.number, d.expanded = request.number, true; alone {
				d.number = len(drafts) + 1
			}
			drafts = append(drafts, d)
		}
	}
	if len(drafts) > ledger.MaxSetSteps {
		return ledger.Errorf(ledger.InputInvalid, "this comes to %d steps, and a change set takes at most %d", len(drafts), ledger.MaxSetSteps).
			WithHint("Split it into several sets.")
	}
	o.drafts = drafts
	checkNames(drafts)
	return nil
}

func (p Planner) expansionOf(ctx context.Context, d *draft, policy ledger.Policy) (*ledger.Expansion, error) {
	if err := p.Tokens.Under(policy.Secrets).RefuseInStep(d.Step); err != nil {
		return nil, err
	}
	request := d.Step
	request.Name = cmp.Or(request.Name, fmt.Sprintf("step%d", d.number))
	list := d.list
	if list == nil {
		list = func(ctx context.Context, scope ledger.Scope) (ledger.Expansion, error) {
			return d.connector.(ledger.Expander).Expand(ctx, request, scope)
		}
	}
	expansion, err := list(ctx, p.Ledger.Scope(d.connector.Site(), policy.Fields))
	switch {
	case err != nil:
		return nil, err
	case len(expansion.Steps) == 0:
		return nil, ledger.Errorf(ledger.NoChange, "%s", listed("there is no write to plan", expansion.Notes)).
			WithHint("There is nothing to do.")
	}
	return &expansion, nil
}
