// Package gateway serves the page and MCP to a team's members over HTTP. It only proves who each caller is: by a token,
// by OIDC or by a one-time link. The ledger's host judges what they may do, and the gateway keeps no state of its own.
package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/httpserver"
	"github.com/planledger/planledger/commands/internal/mcp"
	"github.com/planledger/planledger/commands/internal/web"
	"github.com/planledger/planledger/ledger"
)

// Options configure a gateway.
type Options struct {
	Network
	// OIDC has no issuer where people sign in only by link.
	OIDC Provider
	// SignInFor is how long a sign-in lasts.
	SignInFor time.Duration
	// Rate is how many requests a second each member may make.
	Rate int
	Log  *slog.Logger
}

// Addresses are where a gateway's users find it.
type Addresses struct {
	URL Origin `json:"url"`
	MCP string `json:"mcp"`
	// Listen has the real port, where port 0 was asked for.
	Listen string `json:"listen"`
}

// Gateway serves until it is closed.
type Gateway struct {
	Addresses

	service   *app.Gateway
	log       *slog.Logger
	signInFor time.Duration
	proxies   proxies
	roster    *roster
	cookies   cookies
	limits    *limits
	// provider is nil with no OIDC.
	provider *provider
	// sessionKey binds an MCP session's id to its member.
	sessionKey []byte

	agents *mcp.Remote
	page   *web.Shared
	routes http.Handler
	server *httpserver.Server
}

// Start serves as the member whose credentials a has. Tool calls that wait are cut short when ctx ends.
func Start(ctx context.Context, a *app.App, o Options) (*Gateway, error) {
	listener, err := o.listen(o.Log)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		Addresses: Addresses{URL: listener.origin, MCP: string(listener.origin) + mcpPath, Listen: listener.Addr().String()},
		log:       o.Log, signInFor: o.SignInFor, proxies: listener.proxies, limits: newLimits(o.Rate), page: web.NewShared(),
	}
	if g.provider, err = newProvider(o.OIDC, g.URL); err == nil {
		g.service, err = a.AsGateway(ctx)
	}
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	g.roster = newRoster(g.service.Members)
	g.cookies = cookies{origin: g.URL, key: g.service.Secret("cookies of " + string(g.URL))}
	g.sessionKey = g.service.Secret("MCP sessions")
	g.agents = mcp.NewRemote(ctx, a, string(g.URL), g.log)
	g.routes = g.newRoutes()
	g.warnOfSetup(ctx)
	g.server = httpserver.Start(listener, &http.Server{
		Handler: g, MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(o.Log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: headerTime, ReadTimeout: bodyTime, WriteTimeout: callTime + bodyTime, IdleTimeout: idleTime,
	})
	return g, nil
}

// warnOfSetup stops nothing: agents can work while the provider is down, and people while no site is set up.
func (g *Gateway) warnOfSetup(ctx context.Context) {
	if sites, _ := g.service.App.Sites.SetUp(); len(sites) == 0 {
		g.log.Warn("no site is set up here, so nobody can read or plan through this gateway")
	}
	if g.provider != nil {
		if _, err := g.provider.discover(ctx); err != nil {
			g.log.Warn("nobody can sign in by OIDC until the provider answers", "error", err)
		}
	}
}

// Close lets the requests under way finish, for a few seconds.
func (g *Gateway) Close() {
	g.server.Drain(drainTime)
	g.server.Close()
}

func (g *Gateway) newRoutes() http.Handler {
	mux := http.NewServeMux()
	web.AddAssets(mux)
	addSignInAssets(mux)
	mux.Handle(mcpPath, g.refusing(asJSON, g.serveAgent))
	mux.Handle("GET /healthz", g.refusing(asText, g.serveHealth))
	mux.Handle("GET "+linkPath, g.refusing(g.asPage, g.offerLink))
	mux.Handle("POST "+linkPath, g.refusing(g.asPage, g.stranger(g.spendLink)))
	mux.Handle("GET "+signOutPath, g.refusing(g.asPage, g.offerSignOut))
	mux.Handle("POST "+signOutPath, g.refusing(g.asPage, g.signOut))
	if g.provider != nil {
		mux.Handle("GET "+oidcPath, g.refusing(g.asPage, g.stranger(g.beginOIDC)))
		mux.Handle("GET "+callbackPath, g.refusing(g.asPage, g.stranger(g.finishOIDC)))
	}
	// An MCP client that is refused looks here for an OAuth server, which a gateway is not.
	mux.Handle("/.well-known/", http.NotFoundHandler())
	mux.Handle("GET /{$}", g.refusing(g.asPage, g.servePerson))
	mux.Handle("/", g.refusing(asText, g.servePerson))
	return mux
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	web.Protect(w.Header())
	if g.URL.secure() {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	switch {
	case !g.proxies.admit(r):
		g.refuse(w, r, asText, refusal(http.StatusForbidden, ledger.Forbidden, "this gateway answers only its proxy", "Use "+string(g.URL)+"."))
	case !g.fromOwnOrigin(r):
		g.refuse(w, r, asText, refusal(http.StatusForbidden, ledger.Forbidden,
			"this gateway takes no requests from another origin", "Open it as "+string(g.URL)+"."))
	default:
		g.routes.ServeHTTP(w, r)
	}
}

// fromOwnOrigin lets an agent name no origin: it is no browser, and no browser adds its token unasked.
func (g *Gateway) fromOwnOrigin(r *http.Request) bool {
	return r.URL.Path == mcpPath && r.Header.Get("Origin") == "" || web.FromThePage(r, string(g.URL))
}

func (g *Gateway) serveHealth(w http.ResponseWriter, r *http.Request) error {
	if _, err := g.roster.recent(r.Context()); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(w, "ok")
	return nil
}
