package conformance

import (
	"bytes"
	"strings"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

func planningWritesNothing(t *trial) {
	first, err := t.tryPlan(t.Driver, t.Intent, ledger.Terms{})
	t.must("planning", err)
	if summary := first.Plan.Preview.Summary; summary == "" || strings.Contains(summary, "\n") {
		t.Errorf("the summary %q is not one line", summary)
	}
	if first.Plan.Facts.Pipeline {
		t.wantCode(t.apply(first.Record.ID), ledger.ApprovalRequired)
	}
	second, err := t.tryPlan(t.Driver, t.Intent, ledger.Terms{})
	if t.must("planning again", err); second.Record.ID != first.Record.ID {
		t.Error("an equal write did not give the open plan back")
	}

	stray := t.Intent
	stray.Input = t.withKey(stray.Input, unlisted)
	_, err = t.tryPlan(t.Driver, stray, ledger.Terms{})
	if t.wantCode(err, ledger.InputInvalid, ledger.FieldNotAllowed); !strings.Contains(err.Error(), unlisted) {
		t.Errorf("the refusal does not name the key: %v", err)
	}
	t.wantWrites(0, 0)
}

func derivationIsPure(t *trial) {
	_, plan := t.plan()
	requests, whole := t.requests(fault.Match{}), ledger.MustJSON(plan)

	parsed, err := t.connector.Parse(plan.Intent)
	t.must("parsing a parsed intent", err)
	t.wantSame("a parsed intent, parsed again", ledger.MustJSON(parsed), ledger.MustJSON(plan.Intent))

	// Maps come in a new order each time, so a few rounds show a derivation that follows it.
	for range 4 {
		for _, basis := range []ledger.Basis{plan.Basis, t.copyOf(plan).Basis} {
			derived, err := t.connector.Derive(basis, t.Fields)
			t.must("deriving", err)
			t.wantSame("the derivation", ledger.MustJSON(derived), ledger.MustJSON(plan.Derived))
		}
	}
	t.wantSame("the plan after deriving", ledger.MustJSON(plan), whole)
	t.wantSame("the plan after a round trip", ledger.MustJSON(t.copyOf(plan)), whole)
	if t.requests(fault.Match{}) != requests {
		t.Error("Parse or Derive asked the remote")
	}
}

func (t *trial) wantSame(what string, got, want ledger.JSON) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Fatalf("%s differs\n got %s\nwant %s", what, got, want)
	}
}

func (t *trial) copyOf(p *ledger.Plan) *ledger.Plan {
	t.Helper()
	c := new(ledger.Plan)
	t.must("copying the plan", ledger.Unmarshal(ledger.MustJSON(p), c))
	return c
}

// unlisted is a field that no operation takes, and that no fixture's policy lists.
const unlisted = "creator"

func (t *trial) withKey(object ledger.JSON, key string) ledger.JSON {
	t.Helper()
	members := ledger.Values{}
	if bytes.HasPrefix(bytes.TrimSpace(object), []byte("{")) {
		t.must("adding a key", ledger.Unmarshal(object, &members))
	}
	members[key] = ledger.MustJSON("forged")
	return ledger.MustJSON(members)
}
