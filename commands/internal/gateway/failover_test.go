package gateway_test

import (
	"net/http"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

func TestTokensAndSignInsOutliveTheLeader(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{Nodes: 3})
	r.Admin.SetPolicy("rules: [{name: all, effect: approve}]")
	r.StartApplier()
	bot, dana := r.Connect(token), r.SignedIn("dana")
	id := bot.Plan("comment.add", "ENG-1", `{"text":"Hello"}`)
	approval := dana.Approval(id)
	leader, err := r.Team.Leader(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	leader.Kill()

	programtest.Eventually(t, "the approval", func() bool {
		got := dana.Send("/plans/"+id+"/approve", approval)
		if got.Status == http.StatusUnauthorized {
			t.Fatalf("an election ended a sign-in: %s", got.Body)
		}
		return got.Status == http.StatusNoContent
	})
	if done := bot.Call("ledger_apply", `{"planId":"`+id+`"}`); done.Error != nil || done.Status != ledger.Applied {
		t.Fatalf("%+v", done)
	}
	if writes := r.Jira.WritesTo("ENG-1"); len(writes) != 1 {
		t.Errorf("%d writes", len(writes))
	}
}
