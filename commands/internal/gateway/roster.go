package gateway

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
)

const (
	// rosterLife bounds how long a revoked member can still read a site. The host refuses their other calls at once.
	rosterLife = 2 * time.Second
	// rosterPause lets any number of wrong tokens cost the host only a few questions a second.
	rosterPause = 50 * time.Millisecond
	// rosterPatience outlasts an election.
	rosterPatience = 15 * time.Second
)

// roster is a recent copy of the team's members. Where it cannot be renewed, nobody is let in.
type roster struct {
	fetch  func(context.Context) ([]ledger.Member, error)
	latest atomic.Pointer[members]
	// turn is a lock that a waiter can give up on. It guards lastAsked.
	turn      chan struct{}
	lastAsked time.Time
}

// members is the team as it was at some time after asked.
type members struct {
	asked  time.Time
	byName map[string]ledger.Member
	// byToken has the hashes of tokens.
	byToken map[ledger.Hash]string
}

func newRoster(fetch func(context.Context) ([]ledger.Member, error)) *roster {
	r := &roster{fetch: fetch, turn: make(chan struct{}, 1)}
	r.latest.Store(&members{})
	return r
}

func (r *roster) recent(ctx context.Context) (*members, error) {
	return r.since(ctx, time.Now().Add(-rosterLife))
}

// since gives a copy that has every change made before t.
func (r *roster) since(ctx context.Context, t time.Time) (*members, error) {
	if team := r.latest.Load(); team.asked.After(t) {
		return team, nil
	}
	ctx, cancel := context.WithTimeout(ctx, rosterPatience)
	defer cancel()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, unavailable(ctx.Err())
	}
	if team := r.latest.Load(); team.asked.After(t) {
		return team, nil
	}
	sleep.For(ctx, time.Until(r.lastAsked.Add(rosterPause)))
	r.lastAsked = time.Now()
	list, err := r.fetch(ctx)
	if err != nil {
		return nil, unavailable(err)
	}
	team := &members{asked: r.lastAsked, byName: make(map[string]ledger.Member, len(list)), byToken: map[ledger.Hash]string{}}
	for _, m := range list {
		if team.byName[m.Name] = m; m.TokenHash != "" {
			team.byToken[m.TokenHash] = m.Name
		}
	}
	r.latest.Store(team)
	return team, nil
}

// unavailable keeps its cause for the log: the caller is not yet known, and the cause names the team's nodes.
func unavailable(cause error) *refused {
	e := refusal(http.StatusServiceUnavailable, ledger.LedgerUnavailable, "the gateway cannot use the team's ledger just now",
		"Try again soon. If it goes on, ask an admin to read the gateway's log.")
	e.cause = cause
	return e
}

// visitor foretells the host's judgement of a pass, by the host's own rule.
func (team *members) visitor(gateway string, pass ledger.Pass) (visitor, error) {
	caller, err := team.byName[gateway].Caller(team.byName).For(pass, team.byName)
	if ledger.CodeOf(err) == ledger.Forbidden {
		return visitor{}, unavailable(err)
	}
	return visitor{Caller: caller, pass: pass, key: team.byName[pass.Member].Key}, err
}

// person gives the pass of the member who is sought, or an empty one.
func (team *members) person(sought func(ledger.Member) bool) ledger.Pass {
	for _, m := range team.byName {
		if !m.Revoked && sought(m) {
			return ledger.Pass{Member: m.Name, Proof: m.SignInProof()}
		}
	}
	return ledger.Pass{}
}
