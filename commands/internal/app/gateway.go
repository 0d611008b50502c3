package app

import (
	"context"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/team"
)

// Gateway is the service of a process that acts for a team's other members.
type Gateway struct {
	// App is the gateway's own, as a member.
	App  *App
	Name string

	credentials team.Credentials
	ledger      *client.Client
}

// AsGateway refuses credentials that lack the gateway role. It must come before any site is opened.
func (a *App) AsGateway(ctx context.Context) (*Gateway, error) {
	credentials, err := a.Connection.credentials()
	if err != nil {
		return nil, err
	}
	if a.Sites.fault != nil {
		return nil, a.Sites.fault
	}
	caller, err := a.Connection.Caller(ctx)
	if err != nil {
		return nil, err
	}
	if err := caller.Require("run a gateway", ledger.GatewayRole); err != nil {
		return nil, ledger.AsError(err).
			WithHint("Ask an admin to run `planledger team add gateway --role gateway --output gateway.creds`, and use that file.")
	}
	a.Sites.shared = true
	l, err := a.Connection.Ledger()
	return &Gateway{App: a, Name: caller.Name, credentials: credentials, ledger: l}, err
}

// Members lists the team's members as the host has them now.
func (g *Gateway) Members(ctx context.Context) ([]ledger.Member, error) {
	info, err := g.ledger.Info(ctx)
	return info.Members, err
}

// Secret is a key for one purpose. Gateways that share a credentials file have the same.
func (g *Gateway) Secret(purpose string) []byte { return g.credentials.Secret(purpose) }

// For is an App, for the caller to close, that acts for the member with a pass. It shares the gateway's connections, so
// one can be made for each request. Its plans can send no file of this machine.
func (g *Gateway) For(pass ledger.Pass, member ledger.Caller) *App {
	a := &App{known: g.App.known}
	a.wire(g.App.Sites)
	a.Planning.Files = NoFiles
	a.Connection.actsFor = &member
	a.Connection.client.value, a.Connection.client.opened = g.ledger.For(pass), true
	return a
}

// SignIn records that the person whom a gateway acts for has signed in. It spends their link, if they give its hash.
func (t *Team) SignIn(ctx context.Context, link ledger.Hash) error {
	return t.conn.do(ctx, ledger.Command{SignIn: &ledger.SignIn{Link: link}})
}
