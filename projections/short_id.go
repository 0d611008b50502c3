package projections

import (
	"context"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// ShortID is the fewest characters of an id's end by which a plan can be found.
const ShortID = 6

const endingKind = "ending"

// idTerm hashes only the end of an id, so that one posting serves both a whole id and a short one. Two ids can thus
// share a term, and every look-up compares the ids.
func idTerm[Text ~string](id Text) term { return byID.of(string(id[max(len(id)-ShortID, 0):])) }

// EndingIn lists the plans and sets whose ids end in an upper-case text of at least [ShortID] characters, newest first.
func (c Client) EndingIn(ctx context.Context, ending string) ([]ledger.ID, error) {
	return ask[[]ledger.ID](ctx, c, endingKind, ending)
}

func (l *loadedStore) endingIn(ending string) (ids []ledger.ID, err error) {
	err = l.eachPlan(idTerm(ending), everything(), func(r *ledger.Record) bool {
		if strings.HasSuffix(string(r.ID), ending) {
			ids = append(ids, r.ID)
		}
		return len(ids) < DefaultLimit
	})
	return ids, err
}
