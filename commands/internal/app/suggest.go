package app

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// Suggest lists what one input of a write could be, for completion. Whatever fails gives nothing.
func Suggest(ctx context.Context, a *App, d *connectors.Declaration, named string, write ledger.Intent, input string) []string {
	site, err := a.Sites.choose(d, named, []string{write.Key})
	if err != nil {
		return nil
	}
	connector, err := a.Sites.open(site)
	suggester, can := connector.(connectors.Suggester)
	if err != nil || !can {
		return nil
	}
	values, _ := suggester.Suggest(ctx, write, input)
	return values
}

// Recent lists the newest sets and plans in some states, by default the open ones, for completion. With steps it gives
// the sets' steps in their place. It makes no ledger where there is none.
func (qs *Queries) Recent(ctx context.Context, states string, steps bool) (plans []*Plan) {
	if team, _ := qs.conn.settings.Team(); team == "" {
		home, _ := qs.conn.settings.Home() // with no home there is no folder either
		if _, err := os.Stat(home); err != nil {
			return nil
		}
	}
	request := ListRequest{States: []string{cmp.Or(states, "open")}}
	if plans = qs.List(ctx, request).Plans; steps {
		return plans
	}
	request.Sets = true
	return append(qs.List(ctx, request).Plans, slices.DeleteFunc(plans, func(p *Plan) bool { return p.SetID != "" })...)
}

// ShortID is the shortest end of an id that stands for it.
func ShortID(id ledger.ID) string { return string(id[max(len(id)-projections.ShortID, 0):]) }
