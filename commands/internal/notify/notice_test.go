package notify

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/projections"
	"github.com/planledger/planledger/test/hosttest"
	"github.com/planledger/planledger/test/memory"
)

// A follower that keeps up and one that starts at the end must both tell each piece of news once.
func TestRetriesAndHoldsAreToldOnceForEachRound(t *testing.T) {
	rig := &hosttest.Rig{Host: hosttest.StartWith(t, projections.OpenProjections), Remote: new(memory.Remote), LockDir: t.TempDir()}
	rig.Planner, rig.Applier = planner.Planner{Ledger: rig.Client, Drivers: rig.Remote.Drivers()}, rig.NewApplier()
	newFollower := func() func() []string {
		f, seen := &follower{endpoint: new(endpoint), ledger: rig.Client}, 0
		return func() (told []string) {
			for _, e := range rig.Events()[seen:] {
				if seen++; !slices.Contains(eventTypes(settings.NotifiedStates()), e.Type) {
					continue
				}
				n, err := f.noticeOf(t.Context(), e.Event)
				if err != nil {
					t.Fatal(err)
				} else if n != nil {
					f.sets.note(n)
					told = append(told, n.Type)
				}
			}
			return told
		}
	}
	prompt, all := newFollower(), []string{}
	want := func(news ...string) {
		t.Helper()
		if all = append(all, news...); !slices.Equal(prompt(), news) {
			t.Fatalf("want %q, and all that is told is %q", news, newFollower()())
		}
	}
	failWith := func(code ledger.Code) {
		rig.Remote.OnSend = func(*ledger.Attempt) (bool, error) { return false, &ledger.Error{Code: code, Unwritten: true} }
	}
	planSet := func(value string) ledger.ID {
		var steps []ledger.Step
		for i := range 3 {
			steps = append(steps, ledger.Step{Intent: memory.Intent("field.set", fmt.Sprint(value, i), "title", value)})
		}
		made, err := rig.Planner.PlanSet(t.Context(), steps, ledger.Terms{})
		if err != nil {
			t.Fatal(err)
		}
		return made.Record.ID
	}

	failWith(ledger.AuthFailed)
	rig.Plan(memory.Intent("field.set", "alone", "title", "New"), ledger.Terms{Queue: true})
	for retries := range ledger.MaxRetries + 1 {
		want()
		rig.Advance(time.Minute)
		events := rig.Events()
		if _, err := rig.Applier.Apply(t.Context(), events[len(events)-1].PlanID); ledger.CodeOf(err) != ledger.AuthFailed {
			t.Fatalf("after %d retries: %v", retries, err)
		}
	}
	want("plan.failed")

	failWith(ledger.InputInvalid)
	set := planSet("failing")
	for range 2 {
		_ = rig.Applier.ApplySet(t.Context(), set, func(int, int) {})
		want("set.failed")
		if _, err := rig.Planner.Retry(t.Context(), set, ledger.Terms{}); err != nil {
			t.Fatal(err)
		}
	}

	set = planSet("held")
	rig.Must(ledger.Command{SetPolicy: &ledger.Policy{Rules: []ledger.Rule{{Effect: ledger.Approve}}}})
	_ = rig.Applier.ApplySet(t.Context(), set, func(int, int) {})
	want("set.awaiting-approval")

	if late := newFollower()(); !slices.Equal(late, all) {
		t.Errorf("a late follower tells %q, and a prompt one %q", late, all)
	}
}
