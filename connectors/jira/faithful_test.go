package jira_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

// These are faults that users of similar tools have met.

func TestOneRequestMakesOneIssue(t *testing.T) {
	onSites(t, func(b *bench) {
		const write = `issue.create {"project":"ENG","issueType":"Task","summary":"Crash"}`
		var (
			plans [2]planner.Result
			errs  [2]error
		)
		both := func(f func(i int)) {
			var group sync.WaitGroup
			group.Go(func() { f(0) })
			f(1)
			group.Wait()
		}
		both(func(i int) { plans[i], errs[i] = b.tryPlan(write) })
		must(b.T, errs[0])
		must(b.T, errs[1])
		b.equal("the second plan", string(plans[1].Record.ID), string(plans[0].Record.ID))
		both(func(i int) { _, errs[i] = b.applier.Apply(b.Context(), plans[i].Record.ID) })
		if (errs[0] == nil) == (errs[1] == nil) || len(b.sim.Writes()) != 1 {
			b.Errorf("%d writes, and the errors %v", len(b.sim.Writes()), errs)
		}
		_, err := b.tryPlan(write)
		b.refused(err, ledger.Duplicate, string(plans[0].Record.ID))
	})
}

func TestACommentIsNotSentAgainAfterATimeout(t *testing.T) {
	onSites(t, func(b *bench) {
		for i, kind := range []fault.Kind{fault.LoseReply, fault.FailAfter} {
			r := b.lose(b.plan(fmt.Sprintf(`comment.add ENG-%d {"text":"Shipped"}`, i+1)), kind, func() {})
			b.equal("the outcome", fmt.Sprint(r.State, r.Receipt.JudgedBy, b.sim.Faults.Counts().Writes), fmt.Sprint("appliedmarker", i+1))
		}
	})
}

func TestACreateThatCannotBeReadBackIsStillApplied(t *testing.T) {
	onSites(t, func(b *bench) {
		p := b.plan(`issue.create {"project":"ENG","issueType":"Task","summary":"Crash"}`)
		b.sim.Faults.Choose(func(r fault.Request) fault.Fault {
			if r.Write || len(b.sim.Writes()) == 0 {
				return fault.Fault{}
			}
			return fault.Fault{Kind: fault.FailBefore, Status: 500}
		})
		r, err := b.tryApply(p)
		must(b.T, err)
		b.equal("the outcome", fmt.Sprint(r.State, r.Receipt.Verified, b.sim.Issue(r.Receipt.Key).Summary), "appliedfalseCrash")
	})
}

func TestADroppedFieldFailsVerification(t *testing.T) {
	onSites(t, func(b *bench) {
		b.sim.DropField("assignee", true)
		r, err := b.tryApply(b.plan(`issue.create {"project":"ENG","issueType":"Task","summary":"Crash","assignee":"me"}`))
		b.refused(err, ledger.VerificationFailed, "assignee", r.Receipt.Key)
		b.equal("the outcome", fmt.Sprint(r.State, r.Receipt.Verified), "appliedfalse")
	})
}

func TestIdentifiersAndCodeSurvive(t *testing.T) {
	onSites(t, func(b *bench) {
		r := b.run("comment.add ENG-1 {\"text\":\"Set `max_retry_count` and JOB_QUEUE_NAME\"}")
		want := "Set `max_retry_count` and JOB_QUEUE_NAME"
		if !b.cloud {
			want = "Set {{max_retry_count}} and JOB_QUEUE_NAME"
		}
		b.equal("the comment", strings.ReplaceAll(string(r.Receipt.After["comment"]), `\\`, ""), jsonOf(want))
		if b.cloud {
			return
		}
		b.run(`comment.add ENG-2 {"text":` + jsonOf("```c++\n# step one\n```\n\n```c#\n# step one\n```\n\n```madeup\n# step one\n```") + `}`)
		body := strings.ReplaceAll(b.sim.Issue("ENG-2").Comments[0].Body, "\r", "")
		if strings.Count(body, "}\n# step one\n{") != 3 || strings.Contains(body, "madeup") {
			b.Errorf("the code blocks are %q", body)
		}
	})
}

const (
	richNodes = `{"type":"panel","attrs":{"panelType":"info"},"content":[{"type":"paragraph","content":[
		{"type":"mention","attrs":{"id":"5b10ac8d82e05b22cc7d4e02","text":"@Dana Whitfield"}},
		{"type":"inlineCard","attrs":{"url":"https://example.com/card"}}]}]}`
	imageNodes = `{"type":"mediaSingle","attrs":{"layout":"center"},"content":[{"type":"media","attrs":{"type":"file","id":"a","collection":""}}]},
		{"type":"paragraph","content":[{"type":"mediaInline","attrs":{"type":"image","id":"b","collection":""}}]}`
)

func TestASmallEditKeepsRichContent(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	b.sim.Edit("ENG-1", "description", `{"version":1,"type":"doc","content":[`+richNodes+`]}`)
	type document struct{ Content []ledger.JSON }
	var old document
	must(t, ledger.Unmarshal([]byte(b.sim.Issue("ENG-1").Fields.One("description")), &old))

	p := b.plan(`description.update ENG-1 {"append":"## Steps\n\nDone."}`)
	b.apply(p)
	var sent struct {
		Fields struct{ Description document }
	}
	must(t, ledger.Unmarshal([]byte(b.lastSent()), &sent))
	b.equal("the old node", jsonOf(sent.Fields.Description.Content[0]), jsonOf(old.Content[0]))

	b.run(`description.update ENG-1 {"section":"steps","text":"Redone."}`)
	if now := b.sim.Issue("ENG-1").Fields.One("description"); !strings.Contains(now, "inlineCard") || !strings.Contains(now, "Redone.") || strings.Contains(now, "Done.") {
		t.Errorf("the description is %s", now)
	}
}

func TestReplacingADescriptionWarnsOfItsImages(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	b.sim.Edit("ENG-1", "description", `{"version":1,"type":"doc","content":[`+imageNodes+`]}`)
	p := b.plan(`description.update ENG-1 {"replace":"New"}`)
	if warnings := jsonOf(p.Plan.Preview.Warnings); !strings.Contains(warnings, "2 images") || !strings.Contains(warnings, "undo cannot") {
		t.Errorf("the warnings are %s", warnings)
	}
	raw := func(nodes string) string {
		doc := jsonOf(`{"version":1,"type":"doc","content":[` + nodes + `]}`)
		return jsonOf(b.plan(`description.update ENG-1 {"raw":true,"replace":` + doc + `}`).Plan.Preview.Warnings)
	}
	b.equal("the warnings of a raw text without the images", raw(`{"type":"rule"}`), jsonOf(p.Plan.Preview.Warnings))
	b.equal("the warnings of a raw text with them", raw(imageNodes+`,{"type":"rule"}`), "null")
	reversal, err := b.jira.Undo(p.Plan, b.apply(p).Receipt)
	if must(t, err); !strings.Contains(reversal.Caveat, "deleted the images") {
		t.Errorf("the caveat is %q", reversal.Caveat)
	}
}

func TestAnEditSendsOnlyWhatWasAsked(t *testing.T) {
	onSites(t, func(b *bench) {
		b.equal("the body", string(b.plan(`field.update ENG-1 {"labels":{"add":["ui"]}}`).Plan.Request.Body), `{"update":{"labels":[{"add":"ui"}]}}`)
	})
}

func TestLinksPointTheWayThatWasSaid(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, c := range [][4]string{{"ENG-1", "blocks", "ENG-2", "ENG-1"}, {"ENG-7", "is blocked by", "ENG-8", "ENG-8"}} {
			p := b.plan(fmt.Sprintf(`link.add %s {"relation":%q,"issue":%q}`, c[0], c[1], c[2]))
			if blocker := fmt.Sprintf(`"inwardIssue":{"id":"%d"}`, b.sim.Issue(c[3]).ID); !strings.Contains(string(p.Plan.Request.Body), blocker) {
				b.Errorf("the request %s lacks %s", p.Plan.Request.Body, blocker)
			}
			b.apply(p)
			link := b.sim.Issue(c[0]).Links[0]
			b.equal("the link", link.Relation+" "+link.Other, c[1]+" "+c[2])
		}
	})
}
