package gateway

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// visitor is a member who has proved who they are.
type visitor struct {
	ledger.Caller
	pass ledger.Pass
	// key tells the member from a namesake.
	key string
}

// actFor serves a visitor's request within their limits.
func (g *Gateway) actFor(v visitor, r *http.Request, serve func(*http.Request, *app.App) error) error {
	leave, err := g.limits.enter(v.Name)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(connectors.WithMember(r.Context(), connectors.Member{Name: v.Name, Email: v.Email}), callTime)
	defer cancel()
	a := g.service.For(v.pass, v.Caller)
	defer a.Close()
	return serve(r.WithContext(ctx), a)
}

// identify finds the member who has a pass. It refuses only after a look at the newest list, since a token may have
// been made a moment ago.
func (g *Gateway) identify(r *http.Request, passIn func(*members) ledger.Pass) (visitor, error) {
	team, err := g.roster.recent(r.Context())
	if err != nil {
		return visitor{}, err
	}
	if v, err := team.visitor(g.service.Name, passIn(team)); err == nil {
		return v, nil
	}
	v, err := g.identifyAfresh(r.Context(), passIn)
	if ledger.CodeOf(err) == ledger.AuthFailed {
		err = cmp.Or(g.limits.stranger(g.proxies.client(r)), err)
	}
	return v, err
}

func (g *Gateway) identifyAfresh(ctx context.Context, passIn func(*members) ledger.Pass) (visitor, error) {
	team, err := g.roster.since(ctx, time.Now())
	if err != nil {
		return visitor{}, err
	}
	return team.visitor(g.service.Name, passIn(team))
}

// stranger limits a step of signing in, whose caller is not yet known.
func (g *Gateway) stranger(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := g.limits.stranger(g.proxies.client(r)); err != nil {
			return err
		}
		return next(w, r)
	}
}
