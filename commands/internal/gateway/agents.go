package gateway

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	protocolHeader = "Mcp-Protocol-Version"
	// sessionless is the first version of MCP that has no sessions.
	sessionless = "2026-07-28"
)

// serveAgent answers MCP for the member whose token the request bears. A cookie counts for nothing here.
func (g *Gateway) serveAgent(w http.ResponseWriter, r *http.Request) error {
	v, err := g.bearer(r)
	if err != nil {
		return err
	}
	if err := g.bindSession(w, r, v); err != nil {
		return err
	}
	return g.actFor(v, r, func(r *http.Request, a *app.App) error {
		body, done, err := g.limits.readCall(w, r)
		defer done()
		if err != nil {
			return err
		}
		// A batch, which MCP has dropped, would count as one request however many calls it held.
		if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
			return refusal(http.StatusBadRequest, ledger.InputInvalid, "the gateway takes no JSON-RPC batch", "Send one message in each request.")
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		g.agents.Serve(w, r, a)
		return nil
	})
}

func (g *Gateway) bearer(r *http.Request) (visitor, error) {
	const help = "Send the token that an admin made with `planledger team token`, as the header Authorization: Bearer TOKEN."
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		if err := g.limits.stranger(g.proxies.client(r)); err != nil {
			return visitor{}, err
		}
		return visitor{}, refusal(http.StatusUnauthorized, ledger.AuthFailed, "the request has no bearer token", help)
	}
	hash := ledger.HashOf([]byte(token))
	v, err := g.identify(r, func(team *members) ledger.Pass { return ledger.Pass{Member: team.byToken[hash], Proof: hash} })
	if ledger.CodeOf(err) == ledger.AuthFailed {
		return v, refusal(http.StatusUnauthorized, ledger.AuthFailed, "the token is unknown, was replaced, or is a revoked member's", help)
	}
	return v, err
}

// bindSession gives each member one session id, which holds no state, so that any gateway of the team can serve it.
func (g *Gateway) bindSession(w http.ResponseWriter, r *http.Request, v visitor) error {
	own := signature(g.sessionKey, v.Name+" "+v.key)
	switch shown := r.Header.Get(sessionHeader); {
	case shown != "" && shown != own:
		// On a 404 a client starts a session of its own.
		return refusal(http.StatusNotFound, ledger.NotFound, "the session is not one of "+v.Name+"'s", "Start a new session.")
	case shown == "" && r.Header.Get(protocolHeader) < sessionless:
		w.Header().Set(sessionHeader, own)
	}
	return nil
}
