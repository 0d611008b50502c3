package jira_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

func TestACopyHasItsChildrenInOrderAndSaysWhatItLacks(t *testing.T) {
	onDemandingSites(t, func(b *bench) {
		b.sim.Edit("ENG-3", "labels", "template", "billing")
		b.sim.Edit("ENG-6", "Severity", "Major")
		b.sim.Edit("ENG-6", "assignee", "morgan")
		b.sim.Edit("ENG-6", "description", "Literally @{copy}")
		set, err := b.tryPlanSet(
			`copy=issue.create {"from":"eng-3","children":true,"summary":"Again","labels":{"add":["q3"],"remove":["template"]}}`,
			`comment.add ENG-1 {"text":"See @{copy}"}`)
		var made, keys []string
		for _, r := range b.applySet(set, err)[:4] {
			issue := b.sim.Issue(r.Receipt.Key)
			keys = append(keys, issue.Key)
			made = append(made, issue.Parent+" "+b.fields(issue.Key, "issuetype", "summary", "status", "assignee", "labels", "customfield_10016", "customfield_10020"))
		}
		b.equal("the copies", strings.Join(made, "\n"), fmt.Sprintf(` Epic|Again|To Do|dana|billing,q3||
%[1]s Story|Download an invoice as PDF|To Do|sam.lee|billing,ui|5|
%[2]s Sub-task|Embed fonts for non-Latin addresses|To Do|zoe|||
%[1]s Story|Email invoices on the first of the month|To Do|||3|`, keys[0], keys[1]))
		for _, want := range []string{"Attachments are not copied (ENG-4)", "Links are", "Severity is not copied, since the policy", "Morgan Hale"} {
			if !strings.Contains(strings.Join(set.Notes, "\n"), want) {
				b.Errorf("the notes %q lack %q", set.Notes, want)
			}
		}
		if got := b.fields(keys[3], "description"); !strings.Contains(got, "Literally @{copy}") {
			b.Errorf("the copied description is %s", got)
		}

		alone := b.applySet(b.tryPlan(`issue.create {"from":"ENG-4"}`))
		b.equal("a copy without children", fmt.Sprint(len(alone), " ", b.sim.Issue(alone[0].Receipt.Key).Parent), "1 ENG-3")
		_, err = b.tryPlan(`issue.create {"from":"ENG-3","children":true,"project":"OPS"}`)
		b.refused(err, ledger.InputInvalid, "Epic", "Incident")
		_, err = b.tryPlan(`issue.create {"from":"ENG-999"}`)
		b.refused(err, ledger.NotFound, "ENG-999")
		_, err = b.tryPlan(`issue.create {"children":true}`)
		b.refused(err, ledger.InputInvalid, "goes with from", "summary: is required", "issueType: is required")
	})
}

func TestACopyKeepsItsSecurityLevelOrIsRefused(t *testing.T) {
	onDemandingSites(t, func(b *bench) {
		key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: "Restricted", Fields: simulator.Fields{"security": {"Staff"}}})
		b.equal("the level", b.fields(b.applySet(b.tryPlan(`issue.create {"from":"` + key + `"}`))[0].Receipt.Key, "security"), "Staff")
		b.allow()
		_, err := b.tryPlan(`issue.create {"from":"` + key + `","summary":"Open"}`)
		b.refused(err, ledger.InputInvalid, "more people would see")
	})
}

func TestAStepsNameInTextBecomesItsKey(t *testing.T) {
	onSites(t, func(b *bench) {
		const create = `new_one=issue.create {"project":"ENG","issueType":"Task","summary":"First"}`
		steps := b.applySet(b.tryPlanSet(create,
			"comment.add ENG-1 {\"text\":\"**@{new_one}**, `@{new_one}`, HEAD@{1}, @{other}\"}",
			`description.update ENG-2 {"append":"Moved to @{new_one}."}`,
			`field.update ENG-7 {"environment":"As in @{new_one}"}`,
			`issue.create {"project":"OPS","issueType":"Task","summary":"After @{new_one}"}`))
		key := steps[0].Receipt.Key
		comment := string(steps[1].Receipt.After["comment"])
		if strings.Count(comment, key) != 1 || strings.Count(comment, "new_one") != 1 || !strings.Contains(comment, "other") {
			b.Errorf("the comment is %s", comment)
		}
		b.equal("the summary", b.fields(steps[4].Receipt.Key, "summary"), "After "+key)
		for _, text := range []string{b.fields("ENG-2", "description"), b.fields("ENG-7", "environment")} {
			if !strings.Contains(text, key) {
				b.Errorf("%s lacks %s", text, key)
			}
		}
		b.applySet(b.tryUndo(steps[1].ID, steps[2].ID, steps[3].ID))
		if left := fmt.Sprint(b.sim.Issue("ENG-1").Comments, b.fields("ENG-2", "description"), b.fields("ENG-7", "environment")); strings.Contains(left, key) {
			b.Errorf("the undo left %s", left)
		}

		set, err := b.tryPlanSet(strings.Replace(create, "First", "Third", 1), `description.update ENG-4 {"append":"See @{new_one}."}`)
		must(b.T, err)
		step := func(i int) planner.Result { return planner.Result{Record: b.record(set.Record.Set.Steps[i])} }
		key = b.apply(step(0)).Receipt.Key
		if lost := b.lose(step(1), fault.LoseReply, func() {}).Receipt; lost == nil || !lost.Verified || !strings.Contains(jsonOf(lost.After), key) {
			b.Errorf("an append whose reply was lost has the receipt %s", jsonOf(lost))
		}

		_, err = b.tryPlanSet(`comment.add ENG-1 {"text":"@{new_one}"}`, strings.Replace(create, "First", "Second", 1))
		b.refused(err, ledger.InputInvalid, "not the id of an earlier step")
		if warnings := jsonOf(b.plan(`comment.add ENG-1 {"text":"@{u}"}`).Plan.Preview.Warnings); !strings.Contains(warnings, "Sent as plain text") {
			b.Errorf("the warnings are %s", warnings)
		}
	})
}
