package acceptance_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/commands"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestASheetOf200RowsIsAppliedAndUndoneInFourCommands(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	sheet, keys := "Key,Summary,Priority,Labels,Due date\n", make([]string, 200)
	for i := range keys {
		keys[i] = sim.Add(jirasim.Seed{Project: "ENG", Summary: fmt.Sprint("Old ", i), Labels: []string{"kept", "stale"}})
		sheet += fmt.Sprintf("%s,New %d,Low,kept fresh,31 Jan 2030\n", keys[i], i)
	}
	state := func(i int) string {
		issue := sim.Issue(keys[i])
		return fmt.Sprint(issue.Summary, slices.Sorted(slices.Values(issue.Labels)), issue.Fields["priority"], issue.Fields["duedate"])
	}

	applied := u.Stdin(u.OK("plan", u.Write("triage.csv", sheet)).Stdout).OK("apply", "-").Result()
	for i := range keys {
		if got, want := state(i), fmt.Sprintf("New %d[fresh kept] [Low] [2030-01-31]", i); got != want {
			t.Fatalf("%s is %s, want %s", keys[i], got, want)
		}
	}
	u.Stdin(u.OK("undo", string(applied.PlanID[20:])).Stdout).OK("apply", "-")
	for i := range keys {
		if got, want := state(i), fmt.Sprintf("Old %d[kept stale] [Medium] []", i); got != want {
			t.Fatalf("after the undo %s is %s, want %s", keys[i], got, want)
		}
	}
	requireWrites(t, sim, 400)
}

func planSheet(u *programtest.User, sheet string, flags ...string) programtest.Output {
	return u.Stdin(sheet).Run(append([]string{"plan", "-", "--csv"}, flags...)...)
}

func requireSteps(t *testing.T, set commands.Result, want ...string) {
	t.Helper()
	var got []string
	for _, step := range set.Steps {
		got = append(got, step.Summary)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the steps are\n%q, want\n%q\nwith the notes %q", got, want, set.Notes)
	}
}

func TestAnExportComesBackWithOnlyItsEditsWritten(t *testing.T) {
	t.Parallel()
	for _, options := range []jirasim.Options{{}, {Deployment: jirasim.DataCenter}} {
		u := programtest.New(t)
		sim := u.Jira(options)
		u.SetPolicy("fields: [Story Points, Region]")
		u.OK("apply", u.Plan("description.update", "ENG-4", "replace=Send **copies**"))
		// The simulated account is two hours ahead of UTC.
		updated := func(key string) string {
			return sim.Issue(key).Updated.In(time.FixedZone("", 2*3600)).Format("02/Jan/06 3:04 PM")
		}
		export := func(status, points, labels, due string) string {
			return "Summary,Issue key,Issue id,Issue Type,Status,Project key,Resolution,Assignee,Reporter,Updated,Due Date,Labels,Labels," +
				"Component/s,Fix Version/s,Description,Remaining Estimate,Sprint,Sprint,Custom field (Epic Link)," +
				"Custom field (Story Points),Custom field (Region),Custom field (Severity),Votes\r\n" +
				"Download an invoice as PDF,ENG-4,1,Story," + status + ",ENG,,Sam Lee,Dana Whitfield," + updated("ENG-4") + "," + due + "," + labels +
				",Web,2.4,Send *copies*,28800,ENG Sprint 11,ENG Sprint 12,ENG-3," + points + ",,,0\r\n" +
				"Replica lag over five minutes,OPS-2,2,Incident,In Progress,OPS,Unresolved,Priya Raman,," + updated("OPS-2") +
				",,,,Database,,,,,,,,Europe -> Dublin,Major,0\r\n"
		}
		planSheet(u, export("In Progress", "5.0", "ui,billing", "")).Fails(ledger.NoChange)

		set := planSheet(u, export("Done", "8", "ui,pdf", "20/Nov/30 12:00 AM")).OK().Result()
		requireSteps(t, set, "Change Story Points, dueDate, labels of ENG-4", "Move ENG-4 to Done")
		requireText(t, string(ledger.MustJSON(set.Steps[0].IntendedAfter)), `"Story Points":8`, `"2030-11-20"`, `["pdf","ui"]`)
		requireText(t, strings.Join(set.Notes, "\n"), "Ignored columns: Votes.", "does not list: Custom field (Severity).", "change nothing: 1")
		u.OK("apply", string(set.PlanID))
	}
}

func TestOurOwnCSVIsReadBackAsItWasMeant(t *testing.T) {
	t.Parallel()
	for _, options := range []jirasim.Options{{}, {Deployment: jirasim.DataCenter}} {
		u := programtest.New(t)
		sim := u.Jira(options)
		u.SetPolicy("fields: [Story Points, Region, Severity, Reviewer, Platforms, Deployed At, Acceptance Criteria]")
		key := sim.Add(jirasim.Seed{
			Project: "ENG", Summary: "=HYPERLINK(1);@old", Description: "- one\n\n+ two\tthree", Labels: []string{"2.10", "a,b"},
			Fields: jirasim.Fields{
				"Story Points": {"0.125"}, "Reviewer": {"zoe"}, "Platforms": {"Linux", "macOS"}, "duedate": {"2030-03-04"},
				"Deployed At": {"2030-03-04T05:06:07.000+0000"}, "Acceptance Criteria": {"1. Works"},
			},
		})
		search := []string{"jira", "search", "project in (ENG, OPS)", "--csv"}
		for field := range strings.FieldsSeq("all description labels components fixVersions duedate parent reporter resolution timeestimate") {
			search = append(search, "--field", field)
		}
		sheet := u.OK(search...).Stdout
		requireText(t, sheet, "'=HYPERLINK(1);'@old")
		planSheet(u, sheet).Fails(ledger.NoChange)
		set := planSheet(u, strings.Replace(sheet, "@old", "@new", 1)).OK().Result()
		requireSteps(t, set, "Change summary of "+key)
		requireText(t, string(set.Steps[0].IntendedAfter["summary"]), `"=HYPERLINK(1);@new"`)
	}
}

func TestRowsWithNoKeyAreCreatedBelowTheirParents(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	const sheet = "sep=;\nPlan for \"March\";;\n\n;key ;TITLE;Type;Project;Parent;Status;Assignee\n" +
		";;Pay by card;Story;ENG;Checkout;In Progress;Zoe\u0308 Mu\u0308ller\n;;;;\n;;Checkout;Epic;ENG;;To Do\n;eng-7;'=SUM(A1);;;Checkout;;Unassigned\n"
	set := planSheet(u, sheet, "--idempotency-key", "march").OK().Result()
	requireSteps(t, set, "Create Epic in ENG: Checkout", "Create Story in ENG: Pay by card", "Move @line5 to In Progress",
		"Change parent, summary of ENG-7", "Unassign ENG-7")
	u.OK("apply", string(set.PlanID))
	if story, old := sim.Issue("ENG-10"), sim.Issue("ENG-7"); story.Parent != "ENG-9" || story.Status != "In Progress" ||
		old.Parent != "ENG-9" || old.Summary != "=SUM(A1)" {
		t.Errorf("the story is %+v, and the old issue %+v", story, old)
	}
	if again := planSheet(u, sheet, "--idempotency-key", "march").OK().Result(); again.PlanID != set.PlanID {
		t.Errorf("the same key gave the set %s", again.PlanID)
	}
	planSheet(u, sheet).Fails(ledger.Duplicate)
}

func TestARowIsLeftOutIfItsIssueHasChangedSince(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	row := func(key string, earlier time.Duration) string {
		return key + ",Lowest," + sim.Issue(key).Updated.Add(-earlier).UTC().Format(time.RFC3339) + "\n"
	}
	const header = "Key,Priority,Updated\n"
	sheet := header + row("ENG-1", 0) + row("ENG-2", time.Second)
	set := planSheet(u, sheet).OK().Result()
	requireSteps(t, set, "Change priority of ENG-1")
	requireText(t, strings.Join(u.Show(string(set.PlanID)).Notes, "\n"), "Left out", "ENG-2 (line 3)")
	u.OK("cancel", string(set.PlanID))
	requireText(t, planSheet(u, header+row("ENG-2", time.Hour)).Fails(ledger.Conflict).Message, "ENG-2")
	// Six hours ahead of UTC is four ahead of the account, which could hide a change.
	planSheet(u, header+strings.Replace(row("ENG-2", -6*time.Hour), "Z", "", 1)).Fails(ledger.Conflict)
	requireSteps(t, planSheet(u, sheet, "--overwrite").OK().Result(), "Change priority of ENG-1", "Change priority of ENG-2")
}

func TestASheetThatCouldMeanTwoThingsIsRefusedByLine(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	for sheet, want := range map[string]string{
		"Key,Due\nENG-1,2030-01-31\nENG-2,03/04/2030":   "line 3: Due: \"03/04/2030\" could be 3 April 2030 or 4 March 2030",
		"Key,Summary\nENG-1,Slow, then stuck":           "line 2: a cell has no column name",
		"Key,Summary\nENG-1,\"Never closed\nENG-2,B":    "line 2: a quote",
		"Key,Labels\nENG-4,-":                           "no change or no value",
		"Key,Labels,Labels\nENG-4,null,ui":              "cannot go with other items",
		"Key,Summary\nENG-1,#REF!":                      "spreadsheet's error",
		"Key,Priority\nENG-1,Low\neng-1,High":           "line 3: ENG-1 is on line 2 too",
		"Key,Priority,Priority\nENG-1,High,Low":         "takes one value",
		"Key,Priority\nENG-1,Urgent":                    "(line 2): priority",
		"Key,Priority\nENG-1,Low\nTotal,1":              "line 3: Key",
		"Key,Original estimate\nENG-1,4":                "needs a unit",
		"Key,Summary\n,Only a summary":                  "needs a Summary and an Issue Type",
		"Schlüssel,Summary,Type\nENG-1,Again,Task":      "no column is named Key",
		"Name,Amount\nCoffee,3":                         "has no header",
		"Key,Summary\n,\n":                              "no row below",
		"Key,Priority,Updated\nENG-1,Low,the other day": "line 2: Updated",
	} {
		requireText(t, planSheet(u, sheet).Fails(ledger.InputInvalid).Message, want)
	}
	set := planSheet(u, "Key,Due\nENG-2,03/04/2030", "--dates", "month-first").OK().Result()
	requireText(t, string(set.Steps[0].IntendedAfter["dueDate"]), "2030-03-04")
	requireWrites(t, sim, 0)
}

func TestAChangeWithinTheSheetsUpdatedIsNotTakenBack(t *testing.T) {
	t.Parallel()
	for _, deployment := range []jirasim.Deployment{jirasim.Cloud, jirasim.DataCenter} {
		u := programtest.New(t)
		sim := u.Jira(jirasim.Options{Deployment: deployment})
		sheet, keys := "Key,Summary,Priority,Status,Labels,Updated\n", []string{}
		for _, c := range []struct{ field, value, cells string }{
			{"priority", "High", "Renamed,Medium,,"},
			{"status", "In Progress", "Renamed,,To Do,"},
			{"labels", "theirs", "Renamed,,,kept"},
			{"priority", "High", "Renamed,High,,"},
			{"priority", "High", ",Low,,"},
		} {
			// The issue is made and edited in one minute. Should that minute end in between, another one is.
			for minute := ""; minute == ""; {
				key := sim.Add(jirasim.Seed{Project: "ENG", Labels: []string{"kept"}})
				made := sim.Issue(key).Updated.Truncate(time.Minute)
				if sim.Edit(key, c.field, c.value); sim.Issue(key).Updated.Truncate(time.Minute).Equal(made) {
					minute = made.UTC().Format("2006-01-02 15:04Z")
					sheet, keys = sheet+key+","+c.cells+","+minute+"\n", append(keys, key)
				}
			}
		}
		set := planSheet(u, sheet).OK().Result()
		requireSteps(t, set, "Change summary of "+keys[3], "Change priority of "+keys[4])
		requireText(t, strings.Join(set.Notes, "\n"), keys[0]+" (line 2)", keys[1]+" (line 3)", keys[2]+" (line 4)")
	}
}
