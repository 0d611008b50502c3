package acceptance_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func onBothJiras(t *testing.T, test func(*testing.T, *programtest.User, *jirasim.Server)) {
	t.Parallel()
	for _, deployment := range []jirasim.Deployment{jirasim.Cloud, jirasim.DataCenter} {
		t.Run(deployment.String(), func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			test(t, u, u.Jira(jirasim.Options{Deployment: deployment}))
		})
	}
}

func sheetOf(t *testing.T, out programtest.Output) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(out.Stdout)).ReadAll()
	if err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	return rows
}

func TestCloseASprintIntoTheNextInFiveCommands(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, sim *jirasim.Server) {
		sim.Edit("ENG-7", "Sprint", "12")
		sim.Edit("ENG-8", "Sprint", "12") // done

		closing := u.Plan("sprint.close", "", "sprint=active", "moveUnfinishedTo=next")
		u.OK("apply", closing)
		u.OK("apply", u.Plan("sprint.start", "", "sprint=next", "endDate=2099-01-31"))
		rows := sheetOf(t, u.OK("jira", "search", "sprint in openSprints() ORDER BY key", "--csv"))

		if got := fmt.Sprint(len(rows), rows[1][0], rows[2][0], rows[3][0]); got != "4ENG-4ENG-6ENG-7" || sim.Sprint(12).State != "closed" {
			t.Errorf("the active sprint holds %v, and the last one is %s", rows, sim.Sprint(12).State)
		}
		requireText(t, u.OK("show", closing, "--text").Stdout, "Close ENG Sprint 12", "cannot be undone", "ENG-7")
	})
}

func TestCutAReleaseAndListItsIssuesInFiveCommands(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, sim *jirasim.Server) {
		sim.Edit("ENG-8", "fixVersions", "2.4")

		u.OK("apply", u.Plan("version.create", "", "project=ENG", "name=2.10"))
		u.OK("apply", u.Plan("version.release", "", "project=ENG", "name=2.4", "moveUnfixedTo=2.10"))
		listed := u.OK("jira", "search", "fixVersion = 2.4", "--all", "--text").Stdout

		requireText(t, listed, "PRIORITY", "UPDATED", "ENG-8", "Medium")
		if moved := sim.Issue("ENG-4").Fields.One("fixVersions"); strings.Contains(listed, "ENG-4") || moved != "2.10" || !sim.Version("ENG", "2.4").Released {
			t.Errorf("ENG-4 is in %s, 2.4 is %+v, and its list is\n%s", moved, sim.Version("ENG", "2.4"), listed)
		}
	})
}

func TestHistoryTellsThisLedgersPlansFromOthersEdits(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, sim *jirasim.Server) {
		run := func(u *programtest.User, operation string, set ...string) string {
			id := u.Plan(operation, "ENG-1", set...)
			u.OK("apply", id)
			return id
		}
		edit, comment := run(u, "field.update", "priority=Low"), run(u, "comment.add", "text=Seen")
		move := run(u, "sprint.move", "sprint=active")
		for i := range 110 { // more than Cloud sends with the issue
			sim.Edit("ENG-1", "summary", fmt.Sprint("Theirs ", i))
		}
		marks := func(u *programtest.User) (marks []string) {
			history := programtest.Decode[struct {
				History []struct {
					Entries []struct {
						PlanID, OtherPlanID string
						Inferred            bool
					}
				}
			}](u.OK("jira", "history", "ENG-1", "--limit", "200")).History
			for _, e := range history[0].Entries {
				marks = append(marks, fmt.Sprintf("%s/%s/%v", e.PlanID, e.OtherPlanID, e.Inferred))
			}
			return marks
		}
		if got := marks(u); len(got) != 114 || strings.Join(got[:5], " ") != "//false "+edit+"//false "+comment+"//false "+move+"//true //false" {
			t.Errorf("the %d entries start with %v", len(got), got[:5])
		}
		requireText(t, u.OK("jira", "history", "ENG-1", "--limit", "200", "--text").Stdout, "plan "+edit+", by Alex Rivera", "priority: High → Low")
		requireText(t, u.OK("jira", "history", "ENG-1").Stderr, "older than these 50")

		other := programtest.New(t).With("JIRA_BASE_URL="+sim.URL, "JIRA_EMAIL="+sim.Email, "JIRA_API_TOKEN="+jirasim.Token)
		if got := marks(other); got[1] != "/"+edit+"/false" || got[3] != "//false" {
			t.Errorf("with no ledger, the entries start with %v", got[:5])
		}
		requireNoHome(t, other)
	})
}

func TestListsOfBoardsSprintsVersionsAndPeople(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, sim *jirasim.Server) {
		sim.Watch("ENG-1", "zoe")
		sim.PutVersion("ENG", jirasim.Version{Name: "2.3", Released: true, Description: "a\x1b[2Jz"})
		for command, want := range map[string][2]string{
			"boards --project ops": {"OPS board", "ENG board"}, "sprints": {"ENG Sprint 13", "ENG Sprint 11"},
			"sprints --board 1 --state closed": {"ENG Sprint 11", "ENG Sprint 12"}, "sprints --limit 1": {"1 of 4", "Hardening"},
			"versions --state released": {"[2Jz", "\x1b"}, "versions --project OPS": {"There are none", "2.4"},
			"users sam": {"Sam Okafor", "Dana"}, "watchers eng-1": {"Zoë Müller", "Alex"},
		} {
			out := u.OK(strings.Fields("jira " + command + " --text")...).Stdout
			if !strings.Contains(out, want[0]) || strings.Contains(out, want[1]) {
				t.Errorf("%s gave\n%s", command, out)
			}
		}
		u.Run("jira", "sprints", "--state", "open").Fails(ledger.InputInvalid)
		u.Run("jira", "watchers", "ENG-99").Fails(ledger.NotFound)
		u.With("JIRA_API_TOKEN=expired").Run("jira", "users", "sam").Fails(ledger.AuthFailed)
		requireNoHome(t, u)
	})
}

func TestASearchAsCSVHasEveryMatchAndNoFormula(t *testing.T) {
	onBothJiras(t, func(t *testing.T, u *programtest.User, sim *jirasim.Server) {
		summaries := []string{`=HYPERLINK("http://x.example","a, b")`, "+1", "-1", "@SUM(A1)", " =1", "a;=1", "Zoë"}
		for i := range 1100 {
			sim.Add(jirasim.Seed{Project: "HELP", Summary: summaries[i%len(summaries)], Labels: []string{"=a", "b"}})
		}
		out := u.OK("jira", "search", "project = HELP ORDER BY key", "--all", "--csv", "--field", "labels")
		rows := sheetOf(t, out)
		if header := strings.Join(rows[0], ","); len(rows) != 1102 || header != "Key,Type,Status,Priority,Assignee,Summary,Updated,Labels,Labels" || out.Stderr != "" {
			t.Fatalf("%d rows under %s, and %q", len(rows), header, out.Stderr)
		}
		for i, want := range []string{"'" + summaries[0], "'+1", "'-1", "'@SUM(A1)", "' =1", "a;'=1", "Zoë"} {
			if row := rows[i+2]; row[5] != want || row[7] != "'=a" {
				t.Errorf("%q became %q", summaries[i], row)
			}
		}
		cut := u.OK("jira", "search", "project = HELP", "--csv")
		if requireText(t, cut.Stderr, "Incomplete: 50 of"); len(sheetOf(t, cut)) != 51 {
			t.Errorf("a cut search gave %s", cut)
		}
		u.Run("jira", "search", "project = HELP", "--csv", "--json").Fails(ledger.InputInvalid)
	})
}
