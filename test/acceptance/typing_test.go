package acceptance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestWordsPlanTheSameWriteAsFlags(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	for words, flags := range map[string]string{
		"move|ENG-1|Done": "status.transition|ENG-1|status=Done",
		"assign|" + sim.URL + "/browse/ENG-1?a=b|me":  "assignee.update|ENG-1|assignee=me",
		"comment|ENG-1|x=1 is wrong":                  "comment.add|ENG-1|text=x=1 is wrong",
		"comment.add|ENG-2|https://example.com/?a=b":  "comment.add|ENG-2|text=https://example.com/?a=b",
		"edit|ENG-1|priority=Low|labels.add=ui":       "field.update|ENG-1|priority=Low|labels.add=ui",
		"watch|ENG-1|Sam Lee":                         "watcher.add|ENG-1|user=Sam Lee",
		"version.create|4.0|project=ENG":              "version.create||project=ENG|name=4.0",
		"link|ENG-1|blocks|ENG-2":                     "link.add|ENG-1|relation=blocks|issue=ENG-2",
		"create|project=ENG|Bug|It breaks|labels=new": "issue.create||project=ENG|issueType=Bug|summary=It breaks|labels=new",
	} {
		got := u.OK(strings.Split("jira|plan|"+words, "|")...).Result()
		if long := strings.Split(flags, "|"); u.Plan(long[0], long[1], long[2:]...) != string(got.PlanID) {
			t.Errorf("%s is another write than %s", words, flags)
		}
	}
	requireText(t, u.Run("jira", "plan", "comment", "ENG-1", "Two", "words").Fails(ledger.InputInvalid).Hint, "quotes")
	requireText(t, u.Run("jira", "plan", "comment", "ENG-1", "txet=Hello").Fails(ledger.InputInvalid).Message, "txet")
	requireText(t, u.Run("jira", "plan", "mvoe", "ENG-1", "Done").Fails(ledger.OperationNotAllowed).Hint, "Did you mean move?")
}

func TestIDsArePipedShortenedAndCompleted(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	completions := func(line string) string { return u.OK("complete", "--", "planledger "+line).Stdout }
	requireText(t, completions("jira plan move OPS-1 "), "In Progress\t", "Escalated\t")
	if got := completions(`jira plan move OPS-1 "in p`) + completions("apply "); got != "In Progress\t\n" {
		t.Errorf("completion gives %q", got)
	}

	piped := u.OK("jira", "plan", "comment", "ENG-1", "Piped").Stdout
	bare, short := u.Plan("comment.add", "ENG-1", "text=Bare"), u.Plan("comment.add", "ENG-1", "text=Short")
	requireText(t, completions("apply "), bare+"\tComment on ENG-1", short)
	u.Stdin(piped).OK("apply", "-")
	u.Stdin(bare+"\r\n").OK("apply", "-")
	if got := u.OK("apply", strings.ToLower(short[20:])).Result(); string(got.PlanID) != short {
		t.Errorf("the end of %s applied %s", short, got.PlanID)
	}
	requireText(t, u.OK("audit", "log", "--plan", short[18:]).Stdout, "plan-applied")
	u.Run("show", short[21:]).Fails(ledger.InputInvalid)
	u.Run("show", "ZZZZZZ"+short[20:]).Fails(ledger.PlanNotFound)
	u.Stdin("\n").Run("apply", "-").Fails(ledger.InputInvalid)
	u.Stdin(u.OK("list", "--limit", "1").Stdout).Run("apply", "-").Fails(ledger.InputInvalid)
	failed := u.Run("jira", "plan", "comment", "ENG-99", "Lost").Stdout
	requireText(t, u.Stdin(failed).Run("apply", "-").Fails(ledger.NotFound).Message, "ENG-99")
	requireWrites(t, sim, 3)
}

func TestAskAppliesOnlyOnAYes(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	u.SetPolicy("rules: [{project: OPS, effect: approve}]")
	u.Run("jira", "plan", "comment", "ENG-1", "Unseen", "--ask").Fails(ledger.InputInvalid)
	no := u.Person("jira", "plan", "comment", "ENG-1", "Declined", "--ask").Expect("Declined").Expect("Apply it?").Type("\n").Wait()
	if open := u.OK("list", "--state", "open").Result().Plans; no.Exit == 0 || len(open) > 0 {
		t.Errorf("a no left %d plans open: %s", len(open), no)
	}
	requireWrites(t, sim, 0)
	u.Person("jira", "plan", "comment", "OPS-1", "Held", "--ask").Expect("Approve and apply it?").Type("y\n").Wait().OK()
	requireWrites(t, sim, 1)
}

func TestAQueryPlansAStepForEachMatchOrNone(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	for i := range 120 {
		sim.Add(jirasim.Seed{Project: "ENG", Summary: fmt.Sprint("Old ", i), Labels: []string{"old"}})
	}
	sim.Edit("ENG-20", "priority", "High")
	plan := func(jql string, more ...string) programtest.Output {
		return u.Run(append([]string{"jira", "plan", "edit", "priority=Low", "--jql", jql}, more...)...)
	}
	text := plan("labels = old ORDER BY key", "--text", "--reason", "Spring cleaning").OK().Stdout
	requireText(t, text, "120 steps", "field.update: priority", "119× Change priority of …", "ENG-128", "High → Low")
	if lines := strings.Count(text, "\n"); lines > 40 {
		t.Errorf("the preview has %d lines:\n%s", lines, text)
	}
	requireText(t, u.OK("list", "--sets", "--text").Stdout, "Spring cleaning")

	set := startMCP(t, u, mcpOptions{}).result("jira_write_plan",
		`{"operation":"field.update","jql":"labels = old ORDER BY key","input":{"priority":"Low"}}`)
	if len(set.Grouped) != 2 || set.Grouped[0].Count != 119 || len(set.Steps) > 0 || set.Counts[ledger.Planned] != 120 {
		t.Errorf("an agent is given %s", ledger.MustJSON(set))
	}

	plan("labels = none").Fails(ledger.NoChange)
	plan("labels = old OR status = Nonsense").Fails(ledger.InputInvalid)
	plan(" ").Fails(ledger.InputInvalid)
	plan("labels = old", "--key", "ENG-1").Fails(ledger.InputInvalid)
	u.With("JIRA_PROJECTS=OPS").Run("jira", "plan", "assign", "me", "--jql", "labels = old").Fails(ledger.ScopeViolation)
	requireWrites(t, sim, 0)

	attach := u.OK("jira", "plan", "attach", u.Write("notes.txt", "For both"), "--jql", "key in (ENG-1, ENG-2)")
	u.Stdin(attach.Stdout).OK("apply", "-")
	moves := u.OK("jira", "plan", "move", "Done", "comment=Closed in bulk", "--jql", "key in (ENG-1, ENG-2)")
	u.Stdin(moves.Stdout).OK("apply", "-")
	if issue := sim.Issue("ENG-2"); issue.Status != "Done" || len(issue.Comments) != 1 || len(issue.Attachments) != 1 {
		t.Errorf("a match is left as %+v", issue)
	}
	requireWrites(t, sim, 6)
}

func TestACutListOfMatchesPlansNothing(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	for range 5001 {
		sim.Add(jirasim.Seed{Project: "OPS"})
	}
	sim.RepeatPageTokens(true)
	requireText(t, u.Run("jira", "plan", "assign", "me", "--jql", "project = OPS").Fails(ledger.RemoteUnavailable).Message, "did not list all")
}

func TestAnAgentUndoesRetriesAndHearsOfARejection(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	agent := startMCP(t, u, mcpOptions{})
	on := func(tool string, id ledger.ID) ledger.ID {
		t.Helper()
		result := agent.result(tool, `{"planId":"`+string(id)+`"}`)
		if result.Error != nil {
			t.Fatalf("%s: %v", tool, result.Error)
		}
		return result.PlanID
	}
	id := u.Plan("field.update", "ENG-1", "priority=Low")
	sim.Faults.Add(fault.Rule{Match: fault.Writes(), Times: 1, Fault: fault.Fault{Kind: fault.FailBefore, Status: 400}})
	u.Run("apply", id).Fails(ledger.WriteRejected)
	on("ledger_apply", on("ledger_undo", on("ledger_apply", on("ledger_retry", ledger.ID(id)))))
	requireWrites(t, sim, 2)

	id = u.Plan("field.update", "ENG-1", "priority=Lowest")
	sim.Edit("ENG-1", "priority", "Highest")
	u.Run("apply", id).Fails(ledger.Conflict)
	for extra, want := range map[string]ledger.Code{"": ledger.Conflict, `,"overwrite":true`: ledger.InputInvalid} {
		if got := agent.result("ledger_retry", `{"planId":"`+id+`"`+extra+`}`); ledger.CodeOf(got.Err()) != want {
			t.Errorf("a retry with %q gives %v, want %s", extra, got.Error, want)
		}
	}

	u.SetPolicy("rules: [{effect: approve}]")
	const step = `{"operation":"comment.add","key":"ENG-2","input":{"text":"Closing"}}`
	u.Person("reject", string(agent.result("jira_write_plan", step).PlanID), "--note", "Not yet").Wait().OK()
	set := agent.result("ledger_plan", `{"steps":[`+step+`]}`)
	on("ledger_cancel", set.PlanID)
	again := agent.result("jira_write_plan", step)
	for _, warnings := range [][]string{set.Warnings, again.Warnings, u.Show(string(again.PlanID)).Warnings} {
		requireText(t, strings.Join(warnings, " "), "rejected", `"Not yet"`)
	}
	if other := agent.result("jira_write_plan", strings.Replace(step, "Closing", "Other", 1)); len(other.Warnings) > 0 {
		t.Errorf("another write has the warnings %q", other.Warnings)
	}

	on("ledger_cancel", again.PlanID)
	u.SetPolicy("rules: []")
	queued := u.OK("jira", "plan", "comment", "ENG-2", "Closing", "--queue").Result()
	requireText(t, strings.Join(queued.Warnings, " "), "rejected", `"Not yet"`)
}
