package jira_test

import (
	"fmt"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

func TestRequestsOfOneWriteInNewProcesses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		write             string
		cloud, dataCenter string
	}{
		{`comment.add ENG-4 {"text":"Hi"}`, "1+2", "1+2"},
		// One of these asks whether the name still means the person. A process shares that among its writes.
		{`assignee.update ENG-4 {"assignee":"Dana Whitfield"}`, "2+3", "2+4"},
		{`status.transition ENG-4 {"status":"Done"}`, "1+3", "1+3"},
		{`field.update ENG-4 {"priority":"Low","Story Points":1}`, "1+2", "1+3"},
	} {
		for want, options := range map[*string]simulator.Options{&c.cloud: cloud, &c.dataCenter: dataCenter} {
			b := newBench(t, options)
			var p planner.Result
			planning := b.requests(func() { p = b.plan(c.write) })
			b.equal(options.Deployment.String()+" "+c.write, fmt.Sprint(planning, "+", b.requests(func() { b.apply(p) })), *want)
		}
	}
}

func TestTriageTakesAtMostTwelveRequestsAnIssue(t *testing.T) {
	onSites(t, func(b *bench) {
		// Fewer issues share what is asked once among fewer, so the bound is harder to meet.
		issues := 20
		if b.cloud && !b.contrary {
			issues = 200
		}
		b.sim.Faults.SetLogging(false)
		var lines []string
		for range issues {
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: "S"})
			lines = append(lines, `comment.add `+key+` {"text":"Triaged"}`, `assignee.update `+key+` {"assignee":"Sam Lee"}`,
				`status.transition `+key+` {"status":"In Progress"}`)
		}
		var steps []*ledger.Record
		requests := b.requests(func() { steps = b.applySet(b.tryPlanSet(lines...)) })
		if b.Logf("%.2f requests an issue", float64(requests)/float64(issues)); requests > 12*issues || len(b.sim.Writes()) != 3*issues {
			b.Errorf("%d requests made %d writes", requests, len(b.sim.Writes()))
		}
		b.applySet(b.tryUndo(steps[0].Step.SetID))
		for _, r := range steps {
			issue := b.sim.Issue(r.Receipt.Key)
			b.equal(issue.Key+" after one undo", fmt.Sprint(issue.Status, issue.Assignee, len(issue.Comments)), "To Do0")
		}
	})
}

func TestAScopedTokenGoesThroughTheGateway(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	b.signIn(func(cfg *jira.Config) { cfg.Token = simulator.ScopedToken })
	// Each of the two processes is turned away once, and asks for the site's id.
	b.equal("the requests", fmt.Sprint(b.requests(func() {
		b.equal("the receipt's address", b.run(`comment.add ENG-1 {"text":"Hi"}`).Receipt.URL[:len(b.sim.URL)+13], b.sim.URL+"/browse/ENG-1")
	})), "7")
	b.equal("the next write's requests", fmt.Sprint(b.requests(func() { b.run(`comment.add ENG-1 {"text":"Again"}`) })), "3")
	for _, e := range b.sim.Faults.Log(fault.Match{Path: "/_edge/"}) {
		b.equal("the credential sent for the site's id", e.Header.Get("Authorization"), "")
	}

	b.signIn(func(cfg *jira.Config) { cfg.Token, cfg.GatewayURL = simulator.ScopedToken, "" })
	_, err := b.tryPlan(`comment.add ENG-1 {"text":"No gateway is known for this host"}`)
	b.refused(err, ledger.AuthFailed)
}

func TestAReadOnlyTokenPlansAndIsRefusedTheWrite(t *testing.T) {
	onSites(t, func(b *bench) {
		b.signIn(func(cfg *jira.Config) { cfg.Token = simulator.ReadOnlyToken })
		r, err := b.tryApply(b.plan(`comment.add ENG-1 {"text":"Hi"}`))
		b.refused(err, map[bool]ledger.Code{true: ledger.AuthFailed, false: ledger.WriteRejected}[b.cloud])
		b.equal("the plan", string(r.State), "failed")
	})
}

func TestOnlyJirasOwnAnswerSettlesAWrite(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	for i, c := range []struct {
		status int
		body   string
		want   ledger.State
	}{
		{200, "<html>Sign in</html>", ledger.Uncertain}, {408, "", ledger.Uncertain}, {499, "", ledger.Uncertain},
		{403, "<html>Blocked</html>", ledger.Failed}, {409, `{"errorMessages":["Busy"]}`, ledger.Failed}, {413, "", ledger.Failed},
	} {
		p := b.plan(fmt.Sprintf(`comment.add ENG-%d {"text":"Hi"}`, i+1))
		b.sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: c.status, Body: c.body})
		r, _ := b.tryApply(p)
		b.equal(fmt.Sprint("the plan after a ", c.status), string(r.State), string(c.want))
	}
}

func TestACommentOnALongThreadTakesFourRequests(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	for range 130 {
		b.sim.Comment("ENG-1", "Chatter")
	}
	b.equal("the requests", fmt.Sprint(b.requests(func() { b.run(`comment.add ENG-1 {"text":"Hi"}`) })), "4")

	// The count is the same after a swap, and the issue's time is not.
	first := b.sim.Issue("ENG-1").Comments[0].ID
	p := b.plan(`comment.add ENG-1 {"text":"Again"}`)
	b.sim.DeleteComment(first)
	b.sim.Comment("ENG-1", "News")
	_, err := b.tryApply(p)
	b.refused(err, ledger.Conflict, "newestComment")
}

func TestAMissingPermissionIsNoBadToken(t *testing.T) {
	t.Parallel()
	for _, options := range []simulator.Options{cloud, dataCenter} {
		b := newBench(t, withUser(options, simulator.LinkIssues))
		b.sim.SeedSample()
		_, err := b.tryApply(b.plan(`link.add ENG-1 {"relation":"blocks","issue":"ENG-2"}`))
		b.refused(err, ledger.WriteRejected, "permission")
	}
}

func TestAFieldThatJiraFailsToLoadIsNotTakenForEmpty(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	b.sim.BreakField("description")
	_, err := b.tryPlan(`description.update ENG-2 {"append":"More"}`)
	b.refused(err, ledger.RemoteUnavailable)

	b.sim.BreakField("")
	r := b.lose(b.plan(`link.remove ENG-4 {"relation":"blocks","issue":"ENG-6"}`), fault.DropRequest, func() { b.sim.BreakField("issuelinks") })
	b.equal("a removal that never arrived", string(r.State), "uncertain")
}

func TestOurOwnCommentsSincePlanningCostNoRequest(t *testing.T) {
	onSites(t, func(b *bench) {
		var plans []planner.Result
		for i := range 4 {
			plans = append(plans, b.plan(fmt.Sprintf(`comment.add ENG-4 {"text":"Build %d"}`, i)))
		}
		b.apply(plans[0])
		for _, p := range plans[1:] {
			b.equal("the requests of a later comment", fmt.Sprint(b.requests(func() { b.apply(p) })), "2")
		}
	})
}

func TestAMarkerIsFoundBelowOurOwnLaterComment(t *testing.T) {
	onSites(t, func(b *bench) {
		landed := b.plan(`comment.add ENG-4 {"text":"Sent by a copy of this ledger"}`)
		copied := &ledger.Attempt{Plan: landed.Plan, Marker: landed.Record.Marker()}
		_, err := connect(b.T, configFor(b.sim)).Send(b.Context(), copied)
		must(b.T, err)
		b.run(`comment.add ENG-4 {"text":"Later"}`)
		b.equal("the evidence", string(b.apply(landed).Receipt.JudgedBy), string(ledger.ByMarker))
		b.equal("the writes", fmt.Sprint(len(b.sim.Writes())), "2")
	})
}
