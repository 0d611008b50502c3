package planner_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/host/hosttest"
)

const token = "canary-7f3a9c1e5b"

func heldTokens() []string { return []string{"Done", token} }

func TestNoPartOfAPlanMayHoldAToken(t *testing.T) {
	t.Parallel()
	r := hosttest.NewRig(t)
	r.Planner.Tokens = heldTokens
	r.Remote.Edit("2", "summary", "Use "+token)
	named := note("1", "a")
	named.Name = token
	for where, c := range map[string]struct {
		step  ledger.Step
		terms ledger.Terms
	}{
		"input":           {step: note("1", "Use "+token)},
		"key":             {step: note(token, "a")},
		"step's id":       {step: named},
		"target":          {step: set("2", "summary", "Clean")},
		"reason":          {note("1", "a"), ledger.Terms{Reason: token}},
		"idempotency key": {note("1", "a"), ledger.Terms{IdempotencyKey: token}},
	} {
		_, err := r.Planner.PlanSet(t.Context(), []ledger.Step{c.step}, c.terms)
		if ledger.CodeOf(err) != ledger.InputInvalid || !strings.Contains(err.Error(), "holds a token") || strings.Contains(err.Error(), token) {
			t.Errorf("a token in the %s: %v", where, err)
		}
	}
	r.Plan(set("1", "status", "Done").Intent, ledger.Terms{}) // too short to be told from text
	if bytes.Contains(ledger.MustJSON(r.Events()), []byte(token)) {
		t.Error("the ledger has the token")
	}
}

func TestAnApplierDoesNotSendItsOwnToken(t *testing.T) {
	t.Parallel()
	r := hosttest.NewRig(t)
	id := r.Plan(note("1", "Use "+token).Intent, ledger.Terms{})
	r.Applier.Tokens = heldTokens
	if _, err := r.Applier.Apply(t.Context(), id); ledger.CodeOf(err) != ledger.PlanTampered || r.Want(id, ledger.Failed).Claim != nil {
		t.Errorf("got %v", err)
	}
}
