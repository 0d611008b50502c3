package conformance

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/planner"
)

// patience ends a case that hangs. No case waits for it.
const patience = time.Minute

// trial is one case on one fixture.
type trial struct {
	*testing.T
	*suite
	Fixture
	ctx       context.Context
	connector ledger.Connector
	applier   *applier.Applier
	// What the simulator had been sent, and had stored, before the write under test.
	sentBefore, storedBefore int
}

func (s *suite) newTrial(test *testing.T) *trial {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	test.Cleanup(cancel)
	t := &trial{T: test, suite: s, ctx: ctx}
	// A simulator on an earlier one's port would be the same site to the ledger.
	for t.connector == nil || s.sites[t.connector.Site()] {
		var err error
		t.Fixture = s.newFixture(test)
		t.connector, err = t.Driver.Open()
		t.must("opening the connector", err)
		t.must("finding a site of its own", ctx.Err())
	}
	s.sites[t.connector.Site()] = true
	t.Faults.SetLogging(true)
	t.applier = t.newApplier(t.Driver)
	test.Cleanup(t.scanEvents)

	if len(t.Fields) > 0 {
		t.do(ledger.Command{SetPolicy: &ledger.Policy{Fields: t.Fields}})
	}
	if t.Prepare != nil {
		t.Intent = t.Prepare(func(in ledger.Intent) *ledger.Receipt {
			r, _ := t.planFor(in, ledger.Terms{})
			return t.mustApply(r.ID).Receipt
		})
	}
	t.countFromHere()
	return t
}

func (t *trial) newApplier(d ledger.Driver) *applier.Applier {
	a := applier.New(applier.Config{Ledger: t.host.Client, Drivers: ledger.Drivers{d}, LockDir: t.host.Home})
	t.Cleanup(func() { a.Close() })
	return a
}

func (t *trial) tryPlan(d ledger.Driver, in ledger.Intent, terms ledger.Terms) (planner.Result, error) {
	p := planner.Planner{Ledger: t.host.Client, Drivers: ledger.Drivers{d}, Open: OpenFile}
	result, err := p.Plan(t.ctx, in, terms)
	return result, t.scanError(err)
}

// plan makes the fixture's plan, ready to apply.
func (t *trial) plan() (*ledger.Record, *ledger.Plan) {
	t.Helper()
	return t.planFor(t.Intent, ledger.Terms{})
}

func (t *trial) planFor(in ledger.Intent, terms ledger.Terms) (*ledger.Record, *ledger.Plan) {
	t.Helper()
	result, err := t.tryPlan(t.Driver, in, terms)
	t.must("planning", err)
	return t.approved(result.Record), result.Plan
}

func (t *trial) approved(r *ledger.Record) *ledger.Record {
	t.Helper()
	if r.State != ledger.AwaitingApproval {
		return r
	}
	return t.do(ledger.Command{Approve: &ledger.Review{PlanID: r.ID, Digest: r.Digest}})
}

func (t *trial) do(cmd ledger.Command) *ledger.Record {
	t.Helper()
	r, err := t.host.Do(t.ctx, cmd)
	t.must("asking the host", err)
	return r
}

func (t *trial) apply(id ledger.ID) error { return t.applyWith(t.applier, id) }

func (t *trial) applyWith(a *applier.Applier, id ledger.ID) error {
	_, err := a.Apply(t.ctx, id)
	return t.scanError(err)
}

func (t *trial) mustApply(id ledger.ID) *ledger.Record {
	t.Helper()
	t.must("applying", t.apply(id))
	return t.wantState(id, ledger.Applied)
}

// reconcile has the applier look for an uncertain write. The plan's state tells what came of it.
func (t *trial) reconcile(id ledger.ID) {
	t.Helper()
	if t.record(id).State != ledger.Uncertain {
		return
	}
	if _, err := t.applier.Reconcile(t.ctx, id); t.scanError(err) != nil {
		t.wantCode(err, ledger.WriteUncertain, ledger.WriteNotLanded)
	}
}

// settle moves the ledger's clock past the time in which a request could still land.
func (t *trial) settle() { t.host.Advance(ledger.DefaultClaim + ledger.DefaultSettle + time.Minute) }

func (t *trial) record(id ledger.ID) *ledger.Record {
	t.Helper()
	brief, err := t.host.Brief(t.ctx, id)
	t.must("reading the plan", err)
	return brief.Record
}

func (t *trial) must(doing string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}

func (t *trial) wantCode(err error, codes ...ledger.Code) {
	t.Helper()
	if !slices.Contains(codes, ledger.CodeOf(err)) {
		t.Fatalf("got the error %v, want one of %v", err, codes)
	}
	if err != nil && ledger.AsError(err).Hint == "" {
		t.Errorf("the error %v has no hint", err)
	}
}

func (t *trial) wantState(id ledger.ID, states ...ledger.State) *ledger.Record {
	t.Helper()
	r := t.record(id)
	if !slices.Contains(states, r.State) {
		t.Fatalf("the plan is %s, want one of %v\nreceipt: %s\ndoubt: %s\nfailure: %s",
			r.State, states, ledger.MustJSON(r.Receipt), ledger.MustJSON(r.Doubt), ledger.MustJSON(r.Failure))
	}
	return r
}

// wantUntouched checks that nothing was appended about the plan since r was read.
func (t *trial) wantUntouched(r *ledger.Record) {
	t.Helper()
	if now := t.record(r.ID); !slices.Equal(now.Events, r.Events) {
		t.Fatalf("the plan has new events, and is %s", now.State)
	}
}

func (t *trial) requests(m fault.Match) int { return len(t.Faults.Log(m)) }

func (t *trial) countFromHere() {
	t.sentBefore, t.storedBefore = t.requests(fault.Writes()), t.Writes()
}

// wantWrites checks how many write requests reached the simulator, and how many it stored.
func (t *trial) wantWrites(sent, stored int) {
	t.Helper()
	gotSent, gotStored := t.requests(fault.Writes())-t.sentBefore, t.Writes()-t.storedBefore
	if gotSent != sent || gotStored != stored {
		t.Fatalf("%d writes were sent and %d stored, want %d and %d", gotSent, gotStored, sent, stored)
	}
}

func (t *trial) scanError(err error) error {
	if err != nil {
		t.scan("an error", append(ledger.MustJSON(ledger.AsError(err)), err.Error()...))
	}
	return err
}

func (t *trial) scanEvents() {
	for {
		page, err := t.host.Read(t.ctx, t.scanned+1, 1000)
		if t.must("reading the stream", err); len(page) == 0 {
			return
		}
		for _, m := range page {
			t.scan("an event", m.Data)
			t.scanned = m.Seq
		}
	}
}

// scan looks for both tokens, as they are and as they went over the wire.
func (t *trial) scan(what string, text []byte) {
	secrets := []string{Canary, t.Token}
	for _, e := range t.Faults.Log(fault.Match{}) {
		_, credential, _ := strings.Cut(e.Header.Get("Authorization"), " ")
		secrets = append(secrets, credential)
	}
	if slices.ContainsFunc(secrets, func(s string) bool { return s != "" && bytes.Contains(text, []byte(s)) }) {
		t.Errorf("%s holds a token, in %s", what, text)
	}
}
