package web

import (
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
	Plans []card
	More  int
}

// inbox shows plans and whole change sets, oldest first.
func (s *Server) inbox(r *http.Request, shown *screen) error {
	queries, err := s.app.Connection.Projections()
	if err != nil {
		return err
	}
	// A card that is already shown may have moved down, behind older plans that a new policy holds.
	waiting, err := queries.Inbox(r.Context(), cardsShown+len(strings.Fields(r.FormValue("shown"))))
	if err != nil {
		return err
	}
	return s.deal(r, shown, waiting.IDs, waiting.Total)
}

func (s *Server) uncertain(r *http.Request, shown *screen) error {
	result := s.app.Queries.List(r.Context(), app.ListRequest{States: []string{string(ledger.Uncertain)}, Limit: cardsShown})
	if result.Error != nil {
		return result.Error
	}
	var ids []ledger.ID
	for _, p := range result.Plans {
		ids = append(ids, p.PlanID)
	}
	return s.deal(r, shown, ids, shown.Ledger.Counts[ledger.Uncertain])
}

// deal shows the first of the plans that need a person, of which there are total. Those that the page already shows
// stay in their places once decided: so a card says what became of it, and the next one's button never slides under a
// pointer that was aimed at another's.
func (s *Server) deal(r *http.Request, shown *screen, waiting []ledger.ID, total int) error {
	ids := strings.Fields(r.FormValue("shown"))
	for i, id := range waiting {
		if known := slices.Contains(ids, string(id)); known || i < cardsShown {
			if total--; !known {
				ids = append(ids, string(id))
			}
		}
	}
	shown.Cards = &cards{More: max(total, 0)}
	for _, id := range ids {
		result := s.app.Queries.Show(r.Context(), id)
		switch {
		case result.Error == nil:
			shown.Cards.Plans = append(shown.Cards.Plans, card{result.Plan, shown.viewer})
		// The page may name a plan that this ledger does not have.
		case result.Error.Code != ledger.PlanNotFound:
			return result.Error
		}
	}
	return nil
}
