package app

import (
	"context"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// ID reads a plan's id, or the end of one. Only an end costs a question to the ledger.
func (qs *Queries) ID(ctx context.Context, typed string) (ledger.ID, error) {
	ending := strings.ToUpper(strings.TrimSpace(typed))
	if id, err := ledger.ParseID(ending); err == nil {
		return id, nil
	}
	if len(ending) < projections.ShortID || len(ending) >= ulid.EncodedSize || strings.Trim(ending, ulid.Encoding) != "" {
		return "", ledger.Errorf(ledger.InputInvalid,
			"%.80q is not a plan id, which has 26 letters and digits, nor the last %d or more of one", typed, projections.ShortID).
			WithNext(hint.ListIDs)
	}
	queries, err := qs.conn.Projections()
	if err != nil {
		return "", err
	}
	switch ids, err := queries.EndingIn(ctx, ending); {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", ledger.Errorf(ledger.PlanNotFound, "no plan's id ends in %s", ending).WithNext(hint.ListIDs).In(queries.Ledger.Name())
	case len(ids) > 1:
		return "", ledger.Errorf(ledger.InputInvalid, "several ids end in %s: %s", ending, ids).WithHint("Give more of the id.")
	default:
		return ids[0], nil
	}
}

// IDs refuses them all if one is mistyped, and drops repeats.
func (qs *Queries) IDs(ctx context.Context, typed []string) ([]ledger.ID, error) {
	if len(typed) == 0 {
		return nil, ledger.Errorf(ledger.InputInvalid, "no plan id was given").WithHint("Run `planledger list` to see the ids.")
	}
	var ids []ledger.ID
	for _, text := range typed {
		id, err := qs.ID(ctx, text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// each does one thing to each id in turn, whatever came of the one before.
func (qs *Queries) each(ctx context.Context, typed []string, writes bool, do func(ledger.ID) *Plan) Result {
	ids, err := qs.IDs(ctx, typed)
	if err != nil {
		return Failure(err)
	}
	return eachID(ids, len(typed), writes, do)
}

func eachID(ids []ledger.ID, typed int, writes bool, do func(ledger.ID) *Plan) Result {
	plans := make([]*Plan, len(ids))
	for i, id := range ids {
		plans[i] = do(id)
	}
	return gather(typed, plans, writes)
}
