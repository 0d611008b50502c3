package gateway

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// handler answers a request, or says why not before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

// refused is an error with its HTTP status.
type refused struct {
	status int
	told   *ledger.Error
	// cause is only logged.
	cause error
}

func (e *refused) Error() string { return e.told.Error() }

func refusal(status int, code ledger.Code, message, hint string) *refused {
	return &refused{status: status, told: ledger.Errorf(code, "%s", message).WithHint("%s", hint)}
}

// teller writes a refusal in the form that its caller reads.
type teller func(http.ResponseWriter, *refused)

func asJSON(w http.ResponseWriter, e *refused) {
	w.Header().Set("Content-Type", "application/json")
	if e.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="planledger"`)
	}
	w.WriteHeader(e.status)
	_, _ = w.Write(ledger.MustJSON(map[string]*ledger.Error{"error": e.told}))
}

func asText(w http.ResponseWriter, e *refused) {
	http.Error(w, terminal.Clean(terminal.Sentence(e.told.Message)+" "+e.told.Hint), e.status)
}

func (g *Gateway) refusing(tell teller, serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			g.refuse(w, r, tell, err)
		}
	}
}

// refuse logs neither the request's headers, nor its query, nor its path, any of which may hold a secret.
func (g *Gateway) refuse(w http.ResponseWriter, r *http.Request, tell teller, err error) {
	e, ok := errors.AsType[*refused](err)
	switch {
	case ok:
	case ledger.CodeOf(err) == ledger.AuthFailed:
		e = &refused{status: http.StatusUnauthorized, told: app.Failure(err).Error}
	default:
		e = unavailable(err)
	}
	level := slog.LevelInfo
	switch {
	case e.status == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
		level = slog.LevelDebug
	case r.Context().Err() != nil, e.status == http.StatusUnauthorized && r.Pattern != mcpPath && r.Method == http.MethodGet:
		// A page whose sign-in has ended asks every second.
		level = slog.LevelDebug
	case e.status >= http.StatusInternalServerError:
		level = slog.LevelWarn
	}
	facts := []any{"status", e.status, "route", r.Pattern, "from", g.proxies.client(r).String(), "reason", e.told.Message}
	if e.cause != nil {
		facts = append(facts, "error", e.cause)
	}
	g.log.Log(r.Context(), level, "refused a request", facts...)
	tell(w, e)
}
