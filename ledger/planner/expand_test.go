package planner_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/hosttest"
	"github.com/planledger/planledger/test/memory"
)

// sweeper expands a request on the item "all" to one that closes item 0, and then a note on each item that 0 lists.
type sweeper struct{ *memory.Remote }

func (sweeper) Expands(request ledger.Step) bool { return request.Key == "all" }

func (s sweeper) Expand(_ context.Context, request ledger.Step, _ ledger.Scope) (ledger.Expansion, error) {
	first := set("0", "state", "closed")
	first.Name = request.Name
	expansion := ledger.Expansion{Steps: []ledger.Step{first}, Notes: []string{"9 is left out"}}
	for item := range strings.FieldsSeq(s.Get("0", "items")) {
		step := note(item, "swept")
		step.Follows = []string{request.Name}
		expansion.Steps = append(expansion.Steps, step)
	}
	return expansion, nil
}

func sweepingRig(t *testing.T) *hosttest.Rig {
	r := hosttest.NewRig(t)
	r.Planner.Drivers[0].Open = func() (ledger.Connector, error) { return sweeper{r.Remote}, nil }
	r.Remote.Edit("0", "items", "1 2")
	return r
}

func TestOneRequestBecomesASetThatItsKeyFindsAgain(t *testing.T) {
	t.Parallel()
	r, terms := sweepingRig(t), ledger.Terms{IdempotencyKey: "sweep"}
	result, err := r.Planner.Plan(t.Context(), note("all", "x").Intent, terms)
	if err != nil || len(result.Record.Set.Steps) != 3 || !slices.Equal(result.Notes, []string{"9 is left out"}) {
		t.Fatalf("got %+v, %v", result, err)
	}
	applySet(t, r, result.Record.ID, "")
	r.Remote.Edit("0", "items", "3")
	if again := r.Plan(note("all", "x").Intent, terms); again != result.Record.ID || len(r.Remote.Writes()) != 3 {
		t.Errorf("the same request gave %s after %s, with the writes %v", again, result.Record.ID, r.Remote.Writes())
	}
}

func TestAStepWaitsUntilTheOneThatItFollowsIsApplied(t *testing.T) {
	t.Parallel()
	r := sweepingRig(t)
	id := planSet(t, r, ledger.Terms{}, note("5", "apart"), note("all", "x")).Record.ID
	r.Remote.Edit("0", ledger.StatusField, "changed")
	applySet(t, r, id, ledger.WritePartial)
	if writes := r.Remote.Writes(); len(writes) != 1 || writes[0].Item != "5" {
		t.Fatalf("while the first step has failed, the remote got %v", writes)
	}
	if _, err := r.Planner.Retry(t.Context(), id, ledger.Terms{}); err != nil {
		t.Fatal(err)
	}
	applySet(t, r, id, "")
	if writes := r.Remote.Writes(); len(writes) != 4 || writes[1].Item != "0" {
		t.Errorf("after the retry, the remote has %v", writes)
	}
}

func TestAQueryNeedsAConnectorThatExpandsIt(t *testing.T) {
	t.Parallel()
	step := note("", "x")
	step.Query = "everything"
	if _, err := hosttest.NewRig(t).Planner.PlanSet(t.Context(), []ledger.Step{step}, ledger.Terms{}); ledger.CodeOf(err) != ledger.InputInvalid {
		t.Errorf("got %v", err)
	}
}
