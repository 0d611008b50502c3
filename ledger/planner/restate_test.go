package planner_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/hosttest"
	"github.com/planledger/planledger/test/memory"
)

// renamer has come to spell every input otherwise.
type renamer struct{ *memory.Remote }

func (renamer) Restate(*ledger.Plan) ledger.Intent { return note("1", "respelled").Intent }

func TestAPlanWhoseInputNowMeansAnotherWriteIsNotRetried(t *testing.T) {
	t.Parallel()
	r := hosttest.NewRig(t)
	id := planSet(t, r, ledger.Terms{}, set("1", "state", "closed"), note("2", "x")).Record.ID
	r.Remote.Edit("1", ledger.StatusField, "changed")
	applySet(t, r, id, ledger.WritePartial)
	r.Planner.Drivers[0].Open = func() (ledger.Connector, error) { return renamer{r.Remote}, nil }
	_, err := r.Planner.Retry(t.Context(), id, ledger.Terms{})
	if ledger.CodeOf(err) != ledger.InputInvalid || !strings.Contains(err.Error(), "respelled") {
		t.Errorf("got %v", err)
	}
}
