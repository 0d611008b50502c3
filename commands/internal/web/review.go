package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

// cardsShown is how many open plans the inbox and the uncertain view show at once.
const cardsShown = 20

// cards are plans that need a person, and how many more do.
type cards struct {
	Plans []*app.Plan
	More  int
}

// inbox shows plans and whole change sets, oldest first. Those that the page
// already shows stay in their places once decided, so that the next plan's
// Approve never slides under a pointer that was aimed at another's.
func (s *Server) inbox(r *http.Request, shown *screen) error {
	waiting, err := s.app.Queries.Inbox(r.Context())
	if err != nil {
		return err
	}
	ids := strings.Fields(r.FormValue("shown"))
	shown.Cards = &cards{}
	for i, id := range waiting {
		switch {
		case slices.Contains(ids, string(id)):
		case i < cardsShown:
			ids = append(ids, string(id))
		default:
			shown.Cards.More++
		}
	}
	for _, id := range ids {
		result := s.app.Queries.Show(r.Context(), id)
		switch {
		case result.Error == nil:
			shown.Cards.Plans = append(shown.Cards.Plans, result.Plan)
		// The page may name a plan that this ledger does not have.
		case result.Error.Code != ledger.PlanNotFound:
			return result.Error
		}
	}
	return nil
}

func (s *Server) uncertain(r *http.Request, shown *screen) error {
	result := s.app.Queries.List(r.Context(), app.ListRequest{States: []string{string(ledger.Uncertain)}, Limit: cardsShown})
	shown.Cards = &cards{Plans: result.Plans, More: max(shown.Status.Counts[ledger.Uncertain]-len(result.Plans), 0)}
	return result.Err()
}

// whyNoApproval and [Server.whyNotThis] only foretell the ledger's answer. It is
// the ledger that refuses.
func (s *Server) whyNoApproval() string {
	switch {
	case !s.caller.Has(ledger.ApproverRole):
		return "This page cannot approve: " + s.caller.Name + " does not have the approver role."
	case !s.caller.Person:
		return "This page cannot approve, because no person started it: " + s.app.Settings.WhyNoPerson() + "."
	}
	return ""
}

func (s *Server) whyNotThis(p *app.Plan) string {
	if s.CanApprove && s.caller.Team && p.Actor == s.caller.Name {
		return "This is your own plan, so another approver must approve it."
	}
	return s.WhyNot
}

// maxDecisionBytes leaves room for the longest note, percent-encoded.
const maxDecisionBytes = 16 * ledger.MaxNoteBytes

func (s *Server) decision(decide func(ctx context.Context, id ledger.ID, r *http.Request) app.Result) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxDecisionBytes)
		id, err := ledger.ParseID(r.PathValue("id"))
		if err == nil && r.ParseForm() != nil {
			err = ledger.Errorf(ledger.InputInvalid, "the note is too long, or cannot be read").
				WithHint("A note holds at most %d bytes.", ledger.MaxNoteBytes)
		}
		if err != nil {
			refuse(w, http.StatusBadRequest, err)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		if err := decide(ctx, id, r).Err(); err != nil {
			refuse(w, http.StatusConflict, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

// approve passes on the digest that the page showed, and never looks one up.
func (s *Server) approve(ctx context.Context, id ledger.ID, r *http.Request) app.Result {
	return s.app.Reviews.ApproveShown(ctx, &app.Plan{PlanID: id, Digest: ledger.Hash(r.PostFormValue("digest"))}, noteIn(r), false)
}

func (s *Server) reject(ctx context.Context, id ledger.ID, r *http.Request) app.Result {
	return s.app.Reviews.Reject(ctx, []string{string(id)}, noteIn(r))
}

func noteIn(r *http.Request) string { return strings.TrimSpace(r.PostFormValue("note")) }
