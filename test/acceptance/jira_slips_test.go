package acceptance_test

import (
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestANewcomersSlipsLeadToTheCure(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, _ *jirasim.Server) {
		plan := func(words ...string) programtest.Output { return u.Run(append([]string{"jira", "plan"}, words...)...) }

		mistyped := plan("create", "project=ENG", "type=Bug", "title=Blank page").Fails(ledger.InputInvalid)
		requireText(t, mistyped.Message, "issueType: is required")
		requireText(t, plan("move", "ENG-1", "ENG-2", "Done").Fails(ledger.InputInvalid).Hint, "--jql")
		requireText(t, plan("comment", "ENG-1", "![](Screen Shot.png)").OK().Stdout, "angle brackets")

		closing := string(plan("sprint", "close", "active").OK().Result().PlanID)
		moving := []string{"sprint.close", "active", "moveUnfinishedTo=next"}
		requireText(t, plan(moving...).Fails(ledger.Duplicate).Hint, closing, "cancel it")
		u.OK("cancel", closing)
		plan(moving...).OK()

		set := string(plan("edit", "priority=Lowest", "--jql", "key in (ENG-1, ENG-2)").OK().Result().PlanID)
		u.OK("apply", set)
		u.OK("apply", u.Plan("field.update", "ENG-1", "priority=High"))
		requireText(t, u.OK("undo", set).Stdout, "needs no undo")
	})
}
