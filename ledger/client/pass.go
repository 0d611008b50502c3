package client

import (
	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// For gives a client that acts for another member, which only a gateway may. It shares c's connection, so it is cheap to
// make. Close it before c.
func (c *Client) For(pass ledger.Pass) *Client {
	if pass.Member == "" {
		// It would otherwise act as the gateway itself.
		panic("client: a pass must name a member")
	}
	cfg := c.cfg
	cfg.Dial, cfg.Label, cfg.Person = c.connection, "", false
	acting := New(cfg)
	acting.pass = pass
	return acting
}

func (c *Client) showPass(m *nats.Msg) {
	if c.pass.Member != "" {
		m.Header.Set(wire.ForHeader, c.pass.Member)
		m.Header.Set(wire.ProofHeader, string(c.pass.Proof))
	}
}
