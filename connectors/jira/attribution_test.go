package jira_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

const attribution = "Sent through planledger for "

func (b *bench) attribute(on bool) {
	_, err := b.host.Do(b.Context(), ledger.Command{SetPolicy: &ledger.Policy{Attribution: on}})
	must(b.T, err)
}

func TestAnAttributedWriteIsShownSentAndSettled(t *testing.T) {
	onSites(t, func(b *bench) {
		b.attribute(true)
		for _, line := range []string{
			"comment.add ENG-1 {\"text\":\"```\\nleft open\"}",
			`worklog.add ENG-1 {"timeSpent":"1h"}`,
			`field.update ENG-2 {"summary":"Renamed"}`,
			`description.update ENG-2 {"append":"More"}`,
			`status.transition ENG-1 {"status":"In Progress"}`,
			`issue.create {"project":"ENG","issueType":"Task","summary":"New","description":"Text"}`,
		} {
			p := b.plan(line)
			if shown, sent := jsonOf(p.Plan.Preview), string(p.Plan.Request.Body); strings.Count(shown, attribution) != 1 || strings.Count(sent, attribution) != 1 {
				b.Errorf("%s shows %s, and sends %s", line, shown, sent)
			}
			if r := b.lose(p, fault.LoseReply, func() {}); r.State != ledger.Applied || !r.Receipt.Verified {
				b.Errorf("%s was settled as %s", line, jsonOf(r))
			}
		}
		if issue := jsonOf(b.sim.Issue("ENG-2")); strings.Count(issue, attribution) != 2 {
			b.Errorf("the history does not have the note twice: %s", issue)
		}
	})
}

func TestAttributionHidesNoDuplicateAndIsUndoneExactly(t *testing.T) {
	onSites(t, func(b *bench) {
		newest := func() string {
			comments := b.sim.Issue("ENG-1").Comments
			return comments[len(comments)-1].Body
		}
		const add = `comment.add ENG-1 {"text":"First"}`
		added := b.run(add)
		plain := newest()
		b.attribute(true)
		_, err := b.tryPlan(add)
		b.refused(err, ledger.Duplicate)

		reword := `comment.update ENG-1 {"id":"` + added.Receipt.RemoteID + `","text":"Second"}`
		reworded := b.run(reword)
		if !strings.Contains(newest(), attribution) {
			b.Errorf("the comment is %s", newest())
		}
		_, err = b.tryPlan(reword)
		b.refused(err, ledger.NoChange)
		b.applySet(b.tryUndo(reworded.ID))
		b.equal("the comment", newest(), plain)

		b.applySet(b.tryUndo(b.run(`comment.add ENG-1 {"text":"Third"}`).ID))
		b.equal("the newest comment", newest(), plain)
		b.applySet(b.tryUndo(b.run(`field.update ENG-2 {"summary":"Renamed"}`).ID))
	})
}

func TestARetryKeepsItsAttribution(t *testing.T) {
	onSites(t, func(b *bench) {
		b.attribute(true)
		first := b.plan(`comment.add ENG-1 {"text":"Hello"}`)
		b.sim.Edit("ENG-1", "summary", "Changed by a colleague")
		_, err := b.tryApply(first)
		b.refused(err, ledger.Conflict)
		b.attribute(false)
		again, err := b.planner.Retry(b.Context(), first.Record.ID, ledger.Terms{})
		must(b.T, err)
		b.equal("the retry's request", jsonOf(again.Plan.Request), jsonOf(first.Plan.Request))
	})
}

func TestAttributedStepsFollowEachOther(t *testing.T) {
	onSites(t, func(b *bench) {
		b.attribute(true)
		steps := b.applySet(b.tryPlanSet(
			`new=issue.create {"project":"ENG","issueType":"Task","summary":"New","description":"Text"}`,
			`description.update @new {"append":"More"}`,
			`comment.add ENG-2 {"text":"See @{new}"}`,
			`status.transition ENG-1 {"status":"In Progress","comment":"Begun"}`,
		))
		for _, key := range []string{"ENG-1", "ENG-2"} {
			comments := b.sim.Issue(key).Comments
			if text := comments[len(comments)-1].Text; strings.Count(text, attribution) != 1 {
				b.Errorf("after %d steps, the comment on %s is %q", len(steps), key, text)
			}
		}
	})
}

func TestANameInAnAttributionStaysText(t *testing.T) {
	onSites(t, func(b *bench) {
		b.attribute(true)
		basis := b.plan(`comment.add ENG-1 {"text":"Hello"}`).Plan.Basis
		basis.For = `CORP\_a_ *b* @[sam] [~sam] !c.png!`
		derived, err := b.jira.Derive(basis, nil)
		must(b.T, err)
		for _, markup := range []string{`"marks"`, `"mention"`, ` [~sam]`, ` *b*`, ` !c.png!`} {
			if sent := string(derived.Request.Body); strings.Contains(sent, markup) && b.cloud == strings.HasPrefix(markup, `"`) {
				b.Errorf("%s is in %s", markup, sent)
			}
		}
	})
}

func TestAnAssignmentWithNoEditPromisesNoAttribution(t *testing.T) {
	onSites(t, func(b *bench) {
		b.attribute(true)
		basis := b.plan(`assignee.update ENG-7 {"assignee":null}`).Plan.Basis
		basis.Resolved = ledger.JSON(`{"direct":true,` + string(basis.Resolved[1:]))
		derived, err := b.jira.Derive(basis, nil)
		if must(b.T, err); strings.Contains(jsonOf(derived), attribution) {
			b.Errorf("the plan is %s", jsonOf(derived))
		}
	})
}
