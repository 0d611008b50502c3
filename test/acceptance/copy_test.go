package acceptance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestATemplateEpicIsCopiedWithItsChildrenInOrder(t *testing.T) {
	t.Parallel()
	for name, deployment := range map[string]simulator.Deployment{"cloud": simulator.Cloud, "data center": simulator.DataCenter} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			sim := u.Jira(simulator.Options{Deployment: deployment})
			epic := sim.Add(simulator.Seed{Project: "ENG", Type: "Epic", Summary: "Release template"})
			keys := map[string]string{}
			for _, summary := range []string{"Announce", "Freeze", "Test"} {
				keys[summary] = sim.Add(simulator.Seed{Project: "ENG", Summary: summary, Parent: epic, Description: "How to " + summary})
			}
			sim.Add(simulator.Seed{Project: "ENG", Type: "Sub-task", Summary: "Smoke test", Parent: keys["Test"]})
			sim.RankBefore(keys["Freeze"], keys["Announce"])
			sim.RankBefore(keys["Test"], keys["Announce"])

			id := u.Plan("issue.create", "", "from="+epic, "children=true", "summary=Release 2.5")
			requireWrites(t, sim, 0)
			sim.Edit(keys["Freeze"], "summary", "Changed after planning")
			u.OK("apply", id)

			var made []string
			for _, write := range sim.Writes() {
				issue, under := sim.Issue(write.IssueKey), ""
				if issue.Parent != "" {
					under = sim.Issue(issue.Parent).Fields.One("summary")
				}
				made = append(made, fmt.Sprintf("%s/%s", under, issue.Fields.One("summary")))
			}
			const want = "/Release 2.5, Release 2.5/Freeze, Release 2.5/Test, Test/Smoke test, Release 2.5/Announce"
			if got := strings.Join(made, ", "); got != want {
				t.Errorf("made %s, want %s", got, want)
			}
		})
	}
}

func TestPolicyListsNoFieldThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	file := u.Write("policy.yaml", "fields:\n- Story Points\n- Sprint\n- Affects Version/s\n- Created\n- customfield10016\n- Environment\n")
	refusal := u.Run("policy", "check", file, "--json").Fails(ledger.InputInvalid)
	requireText(t, refusal.Message, "line 3", "use sprint.move", "use affectsVersions", "is set by Jira", "not a field's id")
	if len(refusal.Details.Problems) != 4 {
		t.Errorf("the refusal is %s", refusal.Message)
	}
}
