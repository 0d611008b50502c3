package acceptance_test

import (
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestATeamSaysWhatStandsInTheWay(t *testing.T) {
	t.Parallel()
	nodes, u := programtest.NewTeam(t, 1), programtest.New(t)
	u.Jira(jirasim.Options{})
	admin, ada := u.As(nodes.Admin), u.As(nodes.Credentials("ada", ledger.PlannerRole))
	again := admin.Run("team", "add", "ada", "--role", "approver", "--email", "ada@example.com")
	requireText(t, again.Fails(ledger.InputInvalid).Hint, "planledger team set")

	ada.Person("team", "link", "http://127.0.0.1:8080").Expect("signs you in as ada").Wait().OK()
	requireText(t, admin.Run("team", "add", "bo", "--output", "bo.creds").Fails(ledger.InputInvalid).Message, "planner, approver")

	id := ada.Plan("comment.add", "ENG-1", "text=One")
	ada.OK("pause")
	waiting := ada.Person("apply", id).Expect("The ledger is paused.")
	requireText(t, ada.Run("resume").Fails(ledger.Forbidden).Message, "the role approver or admin")
	waiting.Kill()

	admin.OK("team", "revoke", "ada")
	orphan := admin.Run("team", "add", "bot", "--role", "planner", "--owner", "ada").Fails(ledger.NotFound)
	requireText(t, orphan.Message+orphan.Hint, "ada has been revoked", "planledger team add")
}

func TestReconcilingSoonAfterARestoreSaysHowLongToWait(t *testing.T) {
	t.Parallel()
	u, _ := jiraUser(t)
	id := u.Plan("comment.add", "ENG-1", "text=One")
	u.OK("backup", "one.backup")
	u.UseHome(u.Home + "-restored")
	u.OK("restore", "one.backup")
	doubt := u.Run("reconcile", id).Fails(ledger.WriteUncertain)
	requireText(t, doubt.Message+doubt.Hint, "could land until", "After that time")
}
