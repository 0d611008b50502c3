package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// freshFor is how long a view stands while no event is added. Ages and appliers
// change without one.
const freshFor = 10 * time.Second

// screen is what a view's template is given. One of the views is filled in.
type screen struct {
	*viewer
	Name string
	// Error is why the view, or a part of it, cannot be shown.
	Error *ledger.Error

	Overview *overview
	List     *list
	Detail   *detail
	Cards    *cards
}

func versionOf(head ledger.Head) string {
	return fmt.Sprintf(`"%d-%d"`, head.Seq, time.Now().Truncate(freshFor).Unix())
}

// pulse tells the page that the ledger answers, and whether its view is stale. It costs no search, so a slow pulse
// means trouble where a slow view need not.
func (s *Server) pulse(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	var head ledger.Head
	queries, err := s.app.Connection.Projections()
	if err == nil {
		head, err = queries.Head(ctx)
	}
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	w.Header().Set("ETag", versionOf(head))
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) view(name string, fill func(*http.Request, *screen) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		status, err := s.app.Queries.Status(ctx)
		if err != nil {
			refuse(w, http.StatusServiceUnavailable, err)
			return
		}
		w.Header().Set("ETag", versionOf(status.Head))
		shown := &screen{Name: name, viewer: &viewer{Caller: s.caller, Ledger: status, whyNoApproval: s.WhyNot, token: s.guard.token}}
		if err := fill(r.WithContext(ctx), shown); err != nil {
			// What is on the screen, with any note half typed, outlasts an outage.
			if shown.Error = app.Failure(err).Error; ledger.Trouble(err) {
				refuse(w, http.StatusServiceUnavailable, err)
				return
			}
		}
		s.render(w, "screen", shown)
	}
}

// render spells out the characters that would hide or reorder text, as the
// terminal does: an approver must see what will be written.
func (s *Server) render(w http.ResponseWriter, name string, data any) {
	var html strings.Builder
	if err := s.templates.ExecuteTemplate(&html, name, data); err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, terminal.Clean(html.String()))
}

// refuse answers with text for the page to show.
func refuse(w http.ResponseWriter, status int, err error) {
	e := app.Failure(err).Error
	http.Error(w, terminal.Clean(terminal.Sentence(e.Message)+" "+e.Hint), status)
}
