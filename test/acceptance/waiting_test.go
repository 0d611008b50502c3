package acceptance_test

import (
	"net/http"
	"testing"

	"github.com/planledger/planledger/commands"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestAWaitForAPlanThatIsNotQueuedEndsWithItsApproval(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	u.SetPolicy(commentsNeedApproval)
	agent := startMCP(t, u, mcpOptions{})
	set := u.Stdin(`
- {operation: field.update, key: ENG-2, input: {summary: Renamed}}
- {operation: comment.add, key: ENG-3, input: {text: Once.}}
`).OK("plan", "-").Result()
	for _, id := range []string{u.Plan("comment.add", "ENG-1", "text=Once."), string(set.PlanID)} {
		requireText(t, u.Run("wait", id, "--timeout", "10ms").Fails(ledger.ApprovalRequired).Hint, "planledger approve "+id)
		agent.fails(ledger.ApprovalRequired, "ledger_show", `{"planId":"`+id+`","waitSeconds":1}`)

		waiting := u.Start("wait", id, "--timeout", "1h")
		person := u.Person("approve", id, "--yes")
		if shown := agent.result("ledger_show", `{"planId":"`+id+`","waitSeconds":60}`); shown.Error != nil ||
			shown.Next != "planledger apply "+id || len(shown.Events) > 0 {
			t.Errorf("the agent got %s", ledger.MustJSON(shown))
		}
		person.Wait().OK()
		requireText(t, waiting.Wait().Fails(ledger.PlanBlocked).Hint, "planledger apply "+id)
	}

	// A queued one is sent as soon as it is approved.
	queued := u.Plan("comment.add", "ENG-4", "text=Once.", "--queue")
	requireText(t, u.Run("wait", queued, "--timeout", "10ms").Fails(ledger.WriteUncertain).Hint, "planledger approve "+queued)
	requireWrites(t, sim, 0)
}

func TestASetWithOpenStepsIsNeverCalledFailed(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	set := u.Stdin(`
- {operation: field.update, key: ENG-1, input: {summary: Ours}}
- {operation: comment.add, key: ENG-2, input: {text: Once.}}
`).OK("plan", "-", "--queue").Result()
	id := string(set.PlanID)
	sim.Edit("ENG-1", "summary", "Theirs")
	u.Run("apply", string(set.Steps[0].PlanID)).Fails(ledger.Conflict)

	const open = "is still open (1 failed, 1 queued)"
	requireText(t, u.Run("wait", id, "--timeout", "10ms").Fails(ledger.WriteUncertain).Message, open)
	u.Person("pause").Wait().OK()
	requireText(t, u.Run("apply", id).Fails(ledger.WriteUncertain).Message, open, "LEDGER_PAUSED")
	u.Person("resume").Wait().OK()

	gate := holdWrite(sim)
	draining := u.Start("applier", "--drain")
	<-gate.Reached()
	requireText(t, u.Run("queue", id).Fails(ledger.WriteUncertain).Message, "is still open (1 failed, 1 claimed)")
	gate.Release()
	draining.Wait().OK()
	requireText(t, u.Run("wait", id).Fails(ledger.WritePartial).Message, "1 of 2 steps are applied")
}

func TestPlansThatAreAllAppliedAreNoPartialResult(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	first, second := u.Plan("comment.add", "ENG-1", "text=Once."), u.Plan("comment.add", "ENG-2", "text=Once.")
	u.OK("apply", first)
	u.OK("apply", first, second)
	u.Run("apply", first, second).Fails(ledger.AlreadyApplied)
	requireWrites(t, sim, 2)
}

func TestAPlanThatTheAppliersAccountIsRefusedSaysWhyItWaits(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	var refused []string
	for _, key := range []string{"ENG-1", "ENG-2", "ENG-3"} {
		refused = append(refused, u.Plan("comment.add", key, "text=Thanks, @["+sim.Email+"].", "--queue"))
	}
	behind, elsewhere := u.Plan("comment.add", "ENG-1", "text=Behind.", "--queue"), u.Plan("comment.add", "ENG-4", "text=Elsewhere.", "--queue")
	const reason = "You may not browse users."
	sim.Faults.Add(fault.Rule{Match: fault.Match{Path: "/user"}, Times: fault.Always, Fault: fault.Fault{
		Kind: fault.FailBefore, Status: http.StatusForbidden, Body: `{"errorMessages":["` + reason + `"]}`,
	}})

	if served := programtest.Decode[commands.Served](u.OK("applier", "--drain")); served.BlockedTotal != len(refused) {
		t.Errorf("got %+v", served)
	}
	u.OK("wait", behind, elsewhere, "--timeout", "10ms")
	requireText(t, u.Run("wait", refused[0], "--timeout", "10ms").Fails(ledger.WriteUncertain).Message, reason)
	requireText(t, u.OK("show", refused[0]).Stdout, "heldUp", reason)
	requireText(t, u.OK("show", refused[0], "--text").Stdout, "Held up", "AUTH_FAILED")

	sim.Faults.Heal()
	u.OK("applier", "--drain")
	requireWrites(t, sim, 5)
}

func TestADrainThatGivesUpOnASiteStillSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	u.Plan("comment.add", "ENG-1", "text=Once.", "--queue")
	out := u.With("JIRA_API_TOKEN=revoked").Run("applier", "--drain")
	requireText(t, out.Fails(ledger.AuthFailed).Message, sim.URL)
	if served := programtest.Decode[commands.Served](out); served.BlockedTotal != 1 {
		t.Errorf("got %+v", served)
	}
}
