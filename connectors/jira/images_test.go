package jira_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

const mayDeleteFiles = "Jira may delete the files for good"

// shows checks that a stored text shows an attachment.
func (b *bench) shows(stored string, a simulator.Attachment) {
	b.Helper()
	want := "!" + a.Name + "!"
	if b.cloud {
		want = `"id":"` + a.MediaID() + `"`
	}
	if !strings.Contains(stored, want) {
		b.Errorf("%s lacks %s", stored, want)
	}
}

func (b *bench) warns(p *ledger.Plan, words string, want bool) {
	b.Helper()
	if strings.Contains(jsonOf(p.Preview.Warnings), words) != want {
		b.Errorf("the warnings are %q; want %q among them: %v", p.Preview.Warnings, words, want)
	}
}

func TestATextShowsAnAttachmentAndWarnsBeforeItLosesIt(t *testing.T) {
	onSites(t, func(b *bench) {
		shot := b.sim.AttachAs("dana", "ENG-1", "shot.png", []byte("x"))
		b.sim.Attach("ENG-1", "other.png", 1)
		planned := b.plan(`comment.add ENG-1 {"text":"See ![](shot.png), not ![](missing.png) or ` + "`![](other.png)`" + `."}`)
		b.equal("the warnings", jsonOf(planned.Plan.Preview.Warnings),
			`["Shows these attachments: shot.png","The image missing.png is not uploaded or shown: it becomes the text \"missing.png\"."]`)
		b.sim.Attach("ENG-1", "missing.png", 1) // What was shown is what is sent.
		r := b.apply(planned)
		comments := b.sim.Issue("ENG-1").Comments
		b.shows(comments[len(comments)-1].Body, shot)

		reword := `comment.update ENG-1 {"id":` + r.Receipt.RemoteID + `,"text":`
		b.warns(b.plan(reword+`"Again ![](shot.png)"}`).Plan, mayDeleteFiles, false)
		b.warns(b.plan(reword+`"Another ![](other.png)"}`).Plan, mayDeleteFiles, b.cloud)
		undo, err := b.tryUndo(r.ID)
		must(b.T, err)
		b.warns(undo.Plan, mayDeleteFiles, b.cloud)

		b.run(`description.update ENG-1 {"replace":"![](shot.png)"}`)
		b.warns(b.plan(`description.update ENG-1 {"replace":"Above: ![](shot.png)"}`).Plan, mayDeleteFiles, false)
		b.warns(b.plan(`description.update ENG-1 {"replace":"![](other.png)"}`).Plan, mayDeleteFiles, b.cloud)

		stale := b.plan(`comment.add ENG-1 {"text":"![](other.png)"}`)
		b.sim.Attach("ENG-1", "other.png", 2)
		if _, err = b.tryApply(stale); !b.cloud || !b.contrary { // There the newer file gets another name.
			b.refused(err, ledger.Conflict, "image: other.png")
		}
		for _, e := range b.host.Events() {
			if strings.Contains(jsonOf(e.Event), simulator.MediaToken) {
				b.Errorf("event %d holds a signed address", e.Seq)
			}
		}
	})
}

func TestATextShowsTheFileThatAStepAdds(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, write := range []string{`{"append":"Now ![](@shot)"}`, `{"replace":"Now ![](shot.png)"}`} {
			steps := b.applySet(b.tryPlanSet(
				`bug=issue.create {"project":"ENG","issueType":"Task","summary":"Crash `+write[2:5]+`","description":"First."}`,
				`shot=attachment.add @bug {"file":"shot.png"}`,
				`description.update @bug `+write,
				`comment.add @bug {"text":"![](@shot) in @{bug}"}`))
			made := b.sim.Issue(steps[0].Receipt.Key)
			b.shows(made.Fields.One("description"), made.Attachments[0])
			b.shows(made.Comments[0].Body, made.Attachments[0])

			b.applySet(b.tryUndo(steps[1].ID, steps[2].ID, steps[3].ID))
			if made = b.sim.Issue(made.Key); made.Description != "First." || len(made.Comments)+len(made.Attachments) > 0 {
				b.Errorf("the undo left %s", jsonOf(made))
			}
		}
	})
}

func TestAStepsImageOutlastsARetryAndALostReply(t *testing.T) {
	onSites(t, func(b *bench) {
		set, err := b.tryPlanSet(`shot=attachment.add ENG-1 {"file":"shot.png"}`, `description.update ENG-1 {"append":"![](@shot)"}`)
		must(b.T, err)
		ids := set.Record.Set.Steps
		_, err = b.applier.Apply(b.Context(), ids[0])
		must(b.T, err)
		b.sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: 400})
		_, err = b.applier.Apply(b.Context(), ids[1])
		b.refused(err, ledger.WriteRejected)
		again, err := b.planner.Retry(b.Context(), ids[1], ledger.Terms{})
		must(b.T, err)
		if r := b.lose(again, fault.LoseReply, func() {}); r.State != ledger.Applied || !r.Receipt.Verified {
			b.Fatalf("the plan is %s", jsonOf(r))
		}
		issue := b.sim.Issue("ENG-1")
		b.shows(issue.Fields.One("description"), issue.Attachments[0])
	})
}

func TestAnImageThatCannotBeShownIsRefused(t *testing.T) {
	t.Parallel()
	b := newBench(t, dataCenter)
	for words, steps := range map[string][]string{
		"no attachment.add step for ENG-1": {`shot=attachment.add ENG-2 {"file":"a.png"}`, `comment.add ENG-1 {"text":"![](@shot)"}`},
		"not the id of an earlier step":    {`comment.add ENG-1 {"text":"![](@shot)"}`, `shot=attachment.add ENG-1 {"file":"a.png"}`},
		"give that step an id":             {`attachment.add ENG-1 {"file":"a.png"}`, `comment.add ENG-1 {"text":"![](a.png)"}`},
		"cannot show a file":               {`shot=attachment.add ENG-1 {"file":"a!.png"}`, `comment.add ENG-1 {"text":"![](@shot)"}`},
		"no step creates @shot":            {`shot=attachment.add ENG-1 {"file":"a.png"}`, `comment.add @shot {"text":"a"}`},
		"has no attachments yet":           {`issue.create {"project":"ENG","issueType":"Task","summary":"S","description":"![](@shot)"}`},
	} {
		_, err := b.tryPlanSet(steps...)
		b.refused(err, ledger.InputInvalid, words)
	}
}
