package planner

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Lister reads a site, and lists the writes that something stands for, such as a spreadsheet.
type Lister func(context.Context, ledger.Scope) (ledger.Expansion, error)

// PlanListed plans what list gives as a change set on the site of the terms. The set is known again by source, the hash
// of what it was made from, since that stands for other steps once some are applied.
func (p Planner) PlanListed(ctx context.Context, source ledger.Hash, list Lister, terms ledger.Terms) (Result, error) {
	site, err := p.Drivers.Called(terms.Site)
	if err != nil {
		return Result{}, err
	}
	connector, err := site.Open()
	if err != nil {
		return Result{}, err
	}
	request := ledger.Step{Site: terms.Site, Intent: ledger.Intent{Input: ledger.MustJSON(map[string]ledger.Hash{"source": source})}}
	return p.planSet(ctx, []*draft{{Step: request, driver: site.Name, connector: connector, list: list}}, terms)
}
