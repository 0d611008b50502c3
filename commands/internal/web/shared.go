package web

import (
	"net/http"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

// idleServers is how many parsed copies of the templates are kept between requests.
const idleServers = 8

// Shared is the page of a gateway, which has many people. The gateway guards it.
type Shared struct {
	// The templates' functions ask their Server who is looking, so each request has one to itself.
	idle chan *Server
}

// NewShared makes the page.
func NewShared() *Shared { return &Shared{idle: make(chan *Server, idleServers)} }

// Serve answers one request of a person who has signed in.
func (p *Shared) Serve(w http.ResponseWriter, r *http.Request, a *app.App, caller ledger.Caller) {
	var s *Server
	select {
	case s = <-p.idle:
	default:
		s = newServer()
	}
	s.showTo(a, caller)
	s.guard.next.ServeHTTP(w, r)
	select {
	case p.idle <- s:
	default:
	}
}
