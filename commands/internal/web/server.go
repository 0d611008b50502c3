// Package web is the page of `planledger ui`: a thin shell over package app.
// Views are HTML made here, where html/template keeps users' text as text. The
// page's script fetches them, and merges each into what is already shown.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/httpserver"
	"github.com/planledger/planledger/ledger"
)

//go:embed page
var files embed.FS

// patience bounds a request, so that a ledger out of reach shows as such.
const patience = 30 * time.Second

// Link is what whoever started the page is told.
type Link struct {
	// URL holds the token.
	URL        string `json:"url"`
	CanApprove bool   `json:"canApprove"`
	WhyNot     string `json:"whyNot,omitempty"`
}

// Server serves the page until it is closed.
type Server struct {
	Link
	*httpserver.Server

	app       *app.App
	caller    ledger.Caller
	guard     guard
	templates *template.Template
}

// Listen serves on a port of 127.0.0.1, or on a free one if port is 0. It fails
// if the ledger cannot be reached.
func Listen(ctx context.Context, a *app.App, port int) (*Server, error) {
	caller, err := a.Connection.Caller(ctx)
	if err != nil {
		return nil, err
	}
	s := newServer()
	s.showTo(a, caller)
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, ledger.Errorf(ledger.InputInvalid, "cannot serve the page: %v", err).WithHint("Give another --port, or none to take a free one.")
	}
	s.guard.token = rand.Text()
	s.URL = "http://" + listener.Addr().String() + "/?token=" + s.guard.token
	s.Server = httpserver.Start(listener, &http.Server{
		Handler: s.guard, ReadTimeout: patience,
		BaseContext: func(net.Listener) context.Context { return ctx },
	})
	return s, nil
}

func newServer() *Server {
	s := &Server{}
	s.templates = template.Must(template.New("").Funcs(functions()).ParseFS(files, "page/*.html"))
	s.guard.next = s.routes()
	return s
}

// showTo says whose page this is.
func (s *Server) showTo(a *app.App, caller ledger.Caller) {
	s.app, s.caller = a, caller
	s.WhyNot = s.whyNoApproval()
	s.CanApprove = s.WhyNot == ""
}

// whyNoApproval only foretells the ledger's answer. It is the ledger that refuses.
func (s *Server) whyNoApproval() string {
	switch {
	case !s.caller.Has(ledger.ApproverRole):
		return "This page cannot approve: " + s.caller.Name + " does not have the approver role."
	case !s.caller.Person:
		return "This page cannot approve, because no person started it: " + s.app.Settings.WhyNoPerson() + "."
	}
	return ""
}

// AddAssets serves the page's style, script and icon, which hold nothing of a ledger.
func AddAssets(mux *http.ServeMux) {
	for name, kind := range map[string]string{
		"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml",
	} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			// Windows may have any type on record for an extension.
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			http.ServeFileFS(w, r, files, "page/"+name)
		})
	}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	AddAssets(mux)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { s.render(w, "shell", s.guard.token) })
	mux.Handle("GET /view/{$}", s.view("overview", s.overview))
	mux.Handle("GET /view/plans", s.view("plans", s.plans))
	mux.Handle("GET /view/plans/{id}", s.view("plan", s.plan))
	mux.Handle("GET /view/inbox", s.view("inbox", s.inbox))
	mux.Handle("GET /view/uncertain", s.view("uncertain", s.uncertain))
	mux.HandleFunc("GET /pulse", s.pulse)
	mux.HandleFunc("GET /plans/{id}/file", s.file)
	for verb, do := range map[string]action{
		"approve": s.approve, "reject": s.reject, "queue": s.queue, "cancel": s.cancel,
		"applied": s.resolve(true), "not-applied": s.resolve(false),
	} {
		mux.Handle("POST /plans/{id}/"+verb, act(patience, do))
	}
	mux.Handle("POST /plans/{id}/undo", act(undoPatience, s.undo))
	mux.Handle("POST /ledger/pause", act(patience, s.setPaused(true)))
	mux.Handle("POST /ledger/resume", act(patience, s.setPaused(false)))
	return mux
}
