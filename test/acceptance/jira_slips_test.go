package acceptance_test

import (
	"strings"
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

func TestAGuessAtTheSyntaxLeadsToTheRealOne(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, _ *jirasim.Server) {
		plan := func(words ...string) programtest.Output { return u.Run(append([]string{"jira", "plan"}, words...)...) }

		requireText(t, plan("edit", "ENG-1", "--due-date", "2030-01-31").Fails(ledger.InputInvalid).Hint, "dueDate=VALUE")
		requireText(t, plan("edit", "ENG-1", "label=x").Fails(ledger.FieldNotAllowed).Message, "labels.add")
		requireText(t, plan("edit", "ENG-1", "title=x").Fails(ledger.FieldNotAllowed).Message, "use summary")
		requireText(t, plan("move", "ENG-1,ENG-2", "Done").Fails(ledger.InputInvalid).Hint, "--jql")
		requireText(t, plan("backlog.csv").Fails(ledger.OperationNotAllowed).Hint, "planledger plan FILE")
		requireText(t, plan("sprint", "ENG-1", "Harden").Fails(ledger.InputInvalid).Message, "Hardening (14)", "Hardening (15)")
		requireText(t, u.Run("undo").Fails(ledger.InputInvalid).Hint, "planledger list")
		requireText(t, u.Run("undo", "ENG-1").Fails(ledger.InputInvalid).Hint, "--key")
		requireText(t, u.Person("policy", "set", u.Write("policy.yaml", "{}")).Wait().OK().Stdout, "now in force")

		help := plan("create", "--help").OK().Stdout
		requireText(t, help, "issue.create: ")
		if strings.Contains(help, "sprint.close: ") {
			t.Errorf("the help for one operation lists another:\n%s", help)
		}
	})
}
