package azuredevops_test

import (
	"strings"
	"testing"

	ado "github.com/planledger/planledger/connectors/azuredevops"
	"github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/ledger"
)

func TestGrepSearchesEveryTaskOfTheSelection(t *testing.T) {
	s := start(t, simulator.Options{})
	r := ado.LogRequest{RunRequest: whole(simulator.SampleFailedTests), Grep: `TOTAL = \d+`}
	got := must(s.ado.Log(t.Context(), r))
	if len(got.Matches) != 2 || got.Meta.Total != 2 || !got.Meta.Complete {
		t.Fatal(text(got))
	}
	found := got.Matches[1]
	wantParts(t, found.Log.Path, "Test macOS", "Run tests")
	same := ado.LogRequest{RunRequest: r.RunRequest, StartLine: found.Lines[0].Number, EndLine: found.Lines[0].Number}
	same.LogID = found.Log.ID
	if lines := must(s.ado.Log(t.Context(), same)).Lines; lines[0] != found.Lines[0].Text {
		t.Errorf("line %d is %q, and not %q", same.StartLine, lines[0], found.Lines[0].Text)
	}

	r.JobName = "Windows"
	if got = must(s.ado.Log(t.Context(), r)); len(got.Matches) != 0 || !got.Meta.Complete {
		t.Error(text(got))
	}
	r.Grep = "total("
	wantError(t, errorOf(s.ado.Log(t.Context(), r)), ledger.InputInvalid, "missing closing )")
}

func TestGrepCountsWhatDoesNotFit(t *testing.T) {
	s := start(t, simulator.Options{})
	long := strings.Repeat("é", 9000) + " needle " + strings.Repeat("é", 9000)
	run := s.failedWith(simulator.JoinLogs(simulator.NoisyLog("Make", 5000, long), simulator.TextLog(strings.Repeat("needle\n", 3000))))
	got := must(s.ado.Log(t.Context(), ado.LogRequest{RunRequest: whole(run), Grep: "needle"}))
	if first := got.Matches[0].Lines[0]; got.Meta.Complete || got.Meta.Total != 3001 || len(text(got)) > 12<<10 ||
		first.Number != 5002 || !strings.Contains(first.Text, "é needle é") {
		t.Errorf("%d bytes, %s, first %v", len(text(got)), text(got.Meta), first)
	}
}

// A right guess at a secret must get the same answer as a wrong one.
func TestGrepCannotGuessASecret(t *testing.T) {
	s := start(t, simulator.Options{})
	run := s.failedWith(simulator.TaskLog("Make", "using "+simulator.DefaultToken))
	for pattern, want := range map[string]int{"using " + simulator.DefaultToken[:3]: 0, `using (~|\*)`: 1} {
		if got := must(s.ado.Log(t.Context(), ado.LogRequest{RunRequest: whole(run), Grep: pattern})); got.Meta.Total != want {
			t.Errorf("%s: %s", pattern, text(got))
		}
	}
}
