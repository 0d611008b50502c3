package mcp

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands/internal/app"
)

// Remote serves a gateway's agents over Streamable HTTP. It keeps nothing between requests.
type Remote struct{ handler http.Handler }

// remoteCall is what a tool needs of its HTTP request. The SDK passes on a context's values, but not its end.
type remoteCall struct {
	ctx context.Context
	app *app.App
}

type remoteCallKey struct{}

// NewRemote offers the tools of base's sites. page is where people approve. Calls end when serving does.
func NewRemote(serving context.Context, base *app.App, page string, log *slog.Logger) *Remote {
	o := Options{remote: true, preface: "This is a team's gateway: you need no shell, and it cannot read or save your files. " +
		"A person approves a plan at " + page + "/#/plans/PLAN_ID: give them that link. Here hints and \"next\" name tools and links. " +
		"The team's appliers send writes, and reconcile them.\n\n"}
	o.advisor = &advisor{page: page, drivers: base.Settings.Drivers()}
	offered := offer(base, o, func(t tool) sdk.ToolHandler {
		return surviving(log, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			c, ok := ctx.Value(remoteCallKey{}).(remoteCall)
			if !ok {
				return nil, errors.New("the call belongs to no member")
			}
			return (&server{Options: o, app: c.app, questions: &questions{}}).handler(serving, t)(c.ctx, request)
		})
	})
	return &Remote{sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return offered }, &sdk.StreamableHTTPOptions{
		// The gateway checks the origin and the size. A proxy on the same machine passes on a Host that is not loopback.
		Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
	})}
}

// surviving keeps a bug in one call from stopping the gateway for everyone. The SDK runs each call in a goroutine of
// its own, where the HTTP server cannot catch a panic. A gateway sends no write, so none is left half done.
func surviving(log *slog.Logger, handle sdk.ToolHandler) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (result *sdk.CallToolResult, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
				result, err = nil, errors.New("the gateway met a bug while it served the call; its log has the details")
			}
		}()
		return handle(ctx, request)
	}
}

// Serve answers one request with the App of the member who made it.
func (m *Remote) Serve(w http.ResponseWriter, r *http.Request, a *app.App) {
	m.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), remoteCallKey{}, remoteCall{r.Context(), a})))
}
