package app

import (
	"context"
	"slices"

	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

// SheetOptions say how to read a CSV file.
type SheetOptions struct {
	Dates     connectors.DateOrder
	Overwrite bool
}

// PlanSheet plans the change set that a CSV file asks for.
func (pl *Planning) PlanSheet(ctx context.Context, f userfile.File, o SheetOptions, terms ledger.Terms) Result {
	driver, err := pl.sheetDriver(terms.Site)
	if err != nil {
		return Failure(err)
	}
	sheet, err := userfile.Sheet(f, driver.WritePlan.Columns)
	if err != nil {
		return Failure(err)
	}
	site, err := pl.sites.choose(driver, terms.Site, nil)
	if err != nil {
		return Failure(err)
	}
	connector, err := pl.sites.open(site)
	if err != nil {
		return Failure(err)
	}
	sheet.Dates, sheet.Overwrite, terms.Site = o.Dates, o.Overwrite, site.Name
	list := func(ctx context.Context, scope ledger.Scope) (ledger.Expansion, error) {
		expansion, err := connector.(connectors.SheetReader).ReadSheet(ctx, sheet, scope)
		return expansion, reworded(site.Site, err)
	}
	result := pl.planWith(ctx, terms, func(p *planner.Planner) (planner.Result, error) {
		return p.PlanListed(ctx, ledger.HashOf(ledger.MustJSON(sheet)), list, terms)
	})
	if result.Error != nil {
		return Failure(f.Blame(result.Error))
	}
	return result
}

// sheetDriver is the named site's driver, or else the first that reads sheets.
func (pl *Planning) sheetDriver(named string) (*connectors.Declaration, error) {
	sites := pl.sites.drivers
	if named != "" {
		site, err := sites.Called(named)
		if err != nil {
			return nil, err
		}
		sites = ledger.Drivers{site}
	}
	drivers := Declarations(sites)
	at := slices.IndexFunc(drivers, func(d *connectors.Declaration) bool { return d.WritePlan != nil && d.WritePlan.Columns != nil })
	if at < 0 {
		return nil, ledger.Errorf(ledger.InputInvalid, "%s takes no CSV file", Titles(drivers, "or")).
			WithHint("Give the steps in JSON or YAML.")
	}
	return drivers[at], nil
}
