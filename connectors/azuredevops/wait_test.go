package azuredevops_test

import (
	"strings"
	"sync/atomic"
	"testing"

	ado "github.com/planledger/planledger/connectors/azuredevops"
	"github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

func TestAWaitEndsWithTheRunAndOutlastsAnOutage(t *testing.T) {
	for result, exit := range map[simulator.Result]int{simulator.Succeeded: 0, simulator.Failed: 1, simulator.Canceled: 1} {
		s := start(t, simulator.Options{})
		var requests, timelines atomic.Int32
		s.Faults.Choose(func(r fault.Request) fault.Fault {
			if strings.HasSuffix(strings.ToLower(r.Path), "/timeline") {
				timelines.Add(1)
			}
			switch n := requests.Add(1); {
			case n > 2 && n < 9:
				return fault.Fault{Kind: fault.FailBefore}
			case n == 10:
				s.Finish(simulator.SampleRunning, result)
			}
			return fault.Fault{}
		})
		got := must(s.ado.Wait(t.Context(), ado.WaitRequest{RunRequest: whole(simulator.SampleRunning), WaitSeconds: 600}))
		if got.Run.Result != string(result) || got.Exit() != exit || got.TimedOut || timelines.Load() != 1 {
			t.Errorf("%s: exit %d after %d timelines: %s", result, got.Exit(), timelines.Load(), text(got))
		}
	}
}

func TestAWaitForOnePartOfARun(t *testing.T) {
	s := start(t, simulator.Options{})
	r := ado.WaitRequest{RunRequest: whole(simulator.SampleAwaitingApproval), WaitSeconds: 600}
	r.StageName = "Package"
	if got := must(s.ado.Wait(t.Context(), r)); got.Exit() != 0 || got.TimedOut || got.Run.Status != "inProgress" {
		t.Errorf("a stage that has ended: %s", text(got))
	}

	r.StageName, r.WaitSeconds = "Deploy", 1
	got := must(s.ado.Wait(t.Context(), r))
	if got.Exit() != 5 || !got.TimedOut || len(got.Waiting) == 0 {
		t.Errorf("a stage that awaits approval: %s", text(got))
	}
	wantParts(t, got.Next, "ado status", "--stage-id "+got.Selected[0].ID, "--wait")

	r = ado.WaitRequest{RunRequest: whole(simulator.SamplePassed), WaitSeconds: 600}
	r.StageName = "Nowhere"
	wantError(t, errorOf(s.ado.Wait(t.Context(), r)), ledger.NotFound, "Nowhere")
	wantError(t, errorOf(s.ado.Wait(t.Context(), ado.WaitRequest{RunRequest: whole(999), WaitSeconds: 600})), ledger.NotFound)
	wantError(t, errorOf(s.ado.Wait(t.Context(), ado.WaitRequest{RunRequest: whole(101), WaitSeconds: 1 << 40})), ledger.InputInvalid, "24h")
}
