package jira_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
)

// before runs act once, just before the site serves the first request that is selected.
func (b *bench) before(selected func(fault.Request) bool, act func() fault.Fault) {
	var once sync.Once
	b.sim.Faults.Choose(func(r fault.Request) (f fault.Fault) {
		if selected(r) {
			once.Do(func() { f = act() })
		}
		return f
	})
}

func isWrite(r fault.Request) bool { return r.Write }

func (b *bench) planSet(lines ...string) (set ledger.ID, steps []ledger.ID) {
	b.Helper()
	p, err := b.tryPlanSet(lines...)
	must(b.T, err)
	return p.Record.ID, p.Record.Set.Steps
}

func (b *bench) applyID(id ledger.ID) error {
	_, err := b.applier.Apply(b.Context(), id)
	return err
}

func TestALaterStepStopsForAColleague(t *testing.T) {
	onSites(t, func(b *bench) {
		const (
			create  = `new=issue.create {"project":"ENG","issueType":"Task","summary":"For $KEY"}`
			closeIt = `status.transition $KEY {"status":"Done"}`
		)
		take := func(key string) { b.sim.Edit(key, "assignee", "dana") }
		comment := func(key string) { b.sim.Comment(key, "Mine") }
		for i, c := range []struct {
			steps  []string
			change func(key string)
		}{
			{[]string{create, `link.add $KEY {"relation":"blocks","issue":"@new"}`, closeIt}, take},
			{[]string{create, `link.add @new {"relation":"blocks","issue":"$KEY"}`, closeIt}, comment},
			{[]string{`comment.add $KEY {"text":"Closing"}`, closeIt}, take},
			{[]string{`comment.add $KEY {"text":"Closing"}`, closeIt}, comment},
			{[]string{`field.update $KEY {"labels":{"add":["a"]}}`, closeIt}, func(key string) { b.sim.Edit(key, "labels", "a", "b") }},
		} {
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: fmt.Sprint("Issue ", i)})
			set, steps := b.planSet(strings.Split(strings.ReplaceAll(strings.Join(c.steps, "\n"), "$KEY", key), "\n")...)
			must(b.T, b.applyID(steps[0]))
			c.change(key)
			b.refused(b.applier.ApplySet(b.Context(), set, nil), ledger.WritePartial, "changed by Dana Whitfield")
			b.equal(fmt.Sprint("the status in case ", i), b.sim.Issue(key).Status, "To Do")
		}
	})
}

func TestAStepOnANewIssueStopsForAColleague(t *testing.T) {
	onSites(t, func(b *bench) {
		set, steps := b.planSet(`new=issue.create {"project":"ENG","issueType":"Task","summary":"S"}`, `assignee.update @new {"assignee":"me"}`)
		must(b.T, b.applyID(steps[0]))
		key := b.record(steps[0]).Receipt.Key
		b.sim.Edit(key, "assignee", "dana")
		b.refused(b.applier.ApplySet(b.Context(), set, nil), ledger.WritePartial, "assignee", "changed by Dana Whitfield")
		b.refused(b.tryRetry(set), ledger.Conflict, key, "changed by Dana Whitfield")
		b.equal("the assignee", b.sim.Issue(key).Assignee, "dana")

		_, err := b.planner.Overwrite(b.Context(), set, ledger.Terms{})
		must(b.T, err)
		must(b.T, b.applier.ApplySet(b.Context(), set, nil))
		b.equal("the assignee after an overwrite", b.sim.Issue(key).Assignee, "alex")
	})
}

func TestOurOwnLaterPlanDoesNotHideAColleaguesChange(t *testing.T) {
	onSites(t, func(b *bench) {
		for i, c := range []struct {
			change func(key string)
			ours   string
		}{
			{func(key string) { b.sim.Comment(key, "Stop") }, `comment.add $KEY {"text":"Hi"}`},
			{func(key string) { b.sim.Edit(key, "labels", "hold") }, `field.update $KEY {"labels":{"add":["a"]}}`},
			{func(key string) { b.sim.Edit(key, "description", "Hold") }, `description.update $KEY {"append":"More"}`},
		} {
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: fmt.Sprint("Issue ", i)})
			first := b.plan(`status.transition ` + key + ` {"status":"Done"}`)
			c.change(key)
			b.run(strings.ReplaceAll(c.ours, "$KEY", key))
			b.refused(b.applyID(first.Record.ID), ledger.Conflict)
		}
	})
}

func TestOurUncertainPlanDoesNotHideAColleaguesChange(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	key := b.newIssue()
	early, earlier := b.plan(`worklog.add `+key+` {"timeSpent":"1h"}`), b.plan(`comment.add `+key+` {"text":"Hi"}`)
	b.sim.Edit(key, "labels", "hold")
	late, ours := b.plan(`worklog.add `+key+` {"timeSpent":"2h"}`), b.plan(`field.update `+key+` {"labels":{"add":["a"]}}`)
	b.sim.DropMarkers(true)
	b.equal("our edit", string(b.lose(ours, fault.LoseReply, func() {}).State), "uncertain")
	b.refused(b.applyID(early.Record.ID), ledger.Conflict, "labels")
	must(t, b.applyID(late.Record.ID))

	_, err := b.applier.Resolve(b.Context(), ours.Record.ID, true, "", "")
	must(t, err)
	b.refused(b.applyID(earlier.Record.ID), ledger.Conflict, "labels")
}

// automate makes a bot answer each write with a comment and an edit of a field.
func automate(t *testing.T, options simulator.Options, field string, values ...string) *bench {
	options.Setup = simulator.SampleSetup()
	options.Setup.Users = append(options.Setup.Users, simulator.User{Name: "bot", AccountID: "557058:bot", DisplayName: "Automation", App: true})
	b := newBench(t, options)
	b.sim.SeedSample()
	var mu sync.Mutex
	answered := 0
	b.sim.Faults.Choose(func(fault.Request) fault.Fault {
		mu.Lock()
		defer mu.Unlock()
		for _, w := range b.sim.Writes()[answered:] {
			b.sim.AddComment(w.IssueKey, simulator.Comment{Author: "bot", Body: "Noted"})
			b.sim.EditAs("bot", w.IssueKey, field, values[answered%len(values)])
			answered++
		}
		return fault.Fault{}
	})
	return b
}

func triage(key string) []string {
	return []string{
		`comment.add ` + key + ` {"text":"Triaged"}`, `assignee.update ` + key + ` {"assignee":"Sam Lee"}`,
		`status.transition ` + key + ` {"status":"Done"}`,
	}
}

func TestASetAppliesWholeBesideAutomation(t *testing.T) {
	t.Parallel()
	for name, options := range sites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := automate(t, options, "labels", "one", "two", "three")
			if !b.cloud {
				set, _ := b.planSet(triage("ENG-2")...)
				b.refused(b.applier.ApplySet(b.Context(), set, nil), ledger.WritePartial, "changed by Automation")
				_, err := b.host.Do(b.Context(), ledger.Command{SetPolicy: &ledger.Policy{Automation: []string{"bot"}}})
				must(t, err)
			}
			b.applySet(b.tryPlanSet(triage("ENG-1")...))
			issue := b.sim.Issue("ENG-1")
			b.equal("the issue", fmt.Sprint(issue.Status, " ", issue.Assignee, " ", len(issue.Comments) >= 3), "Done sam.lee true")
			b.applySet(b.tryPlanSet(append([]string{`new=issue.create {"project":"ENG","issueType":"Task","summary":"S"}`}, triage("@new")...)...))
		})
	}
}

func TestAutomationNeverExcusesAReplacedField(t *testing.T) {
	t.Parallel()
	b := automate(t, cloud, "assignee", "dana")
	set, steps := b.planSet(triage(b.newIssue())[:2]...)
	must(t, b.applyID(steps[0]))
	b.refused(b.applier.ApplySet(b.Context(), set, nil), ledger.WritePartial, "assignee", "changed by Automation")

	// After a shared check, it is reported.
	b = automate(t, cloud, "assignee", "dana")
	set, _ = b.planSet(triage(b.newIssue())[:2]...)
	b.refused(b.applier.ApplySet(b.Context(), set, nil), ledger.VerificationFailed, "Automation changed assignee")
}

func TestALaterStepAllowsForWhatTheWorkflowDid(t *testing.T) {
	t.Parallel()
	options := cloud
	options.Setup = simulator.SampleSetup()
	transitions := options.Setup.Projects[0].Workflow.Transitions
	done := slices.IndexFunc(transitions, func(t simulator.Transition) bool { return t.To == "Done" })
	transitions[done].Sets = simulator.Fields{"priority": {"Lowest"}}
	b := newBench(t, options)
	b.sim.SeedSample()
	steps := b.applySet(b.tryPlanSet(
		`status.transition ENG-1 {"status":"Done"}`, `comment.add ENG-1 {"text":"Closed"}`, `field.update ENG-1 {"priority":"Low"}`))
	b.equal("the priority that the last step found", string(steps[2].Receipt.Before["priority"]), `"Lowest"`)
}

func TestTheTargetIsReadAfterTheLookUps(t *testing.T) {
	onSites(t, func(b *bench) {
		p := b.plan(`description.update ENG-1 {"append":"Ask @[Sam Lee]."}`)
		b.before(func(r fault.Request) bool { return strings.Contains(r.Path, "/user") }, func() fault.Fault {
			b.sim.Edit("ENG-1", "description", "Theirs")
			return fault.Fault{}
		})
		b.refused(b.applyID(p.Record.ID), ledger.Conflict, "description", "Dana Whitfield")
		b.equal("the number of writes", fmt.Sprint(len(b.sim.Writes())), "0")
	})
}

func TestAnIssueThatWasReadLongAgoIsReadAgain(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	// With a key, a check pages through a long changelog after it has read the issue.
	for i := range 105 {
		b.sim.Edit("ENG-1", "labels", fmt.Sprint("l", i))
	}
	p, err := b.planner.Plan(b.Context(), do(`field.update ENG-1 {"summary":"Ours"}`), ledger.Terms{IdempotencyKey: "k"})
	must(t, err)
	b.before(func(r fault.Request) bool { return strings.HasSuffix(r.Path, "/changelog") }, func() fault.Fault {
		b.sim.Edit("ENG-1", "summary", "Theirs")
		return fault.Fault{Kind: fault.SlowReply, Delay: 2100 * time.Millisecond}
	})
	r, err := b.tryApply(p)
	b.refused(err, ledger.Conflict, "summary has other text", "Dana Whitfield")
	b.equal("the claim and the writes", fmt.Sprint(r.Claim != nil, len(b.sim.Writes())), "true 0")
}

func TestAnEditBetweenTheCheckAndTheWriteIsReported(t *testing.T) {
	cases := []struct{ write, field, value, label, shown string }{
		{`description.update $KEY {"append":"More"}`, "description", "Their long text", "description", "Their long text"},
		{`field.update $KEY {"summary":"Ours"}`, "summary", "Theirs", "summary", "Theirs"},
		{`field.update $KEY {"Story Points":3}`, "Story Points", "8", "Story Points", "8"},
		{`field.update $KEY {"dueDate":"2030-01-02"}`, "duedate", "2031-01-02", "dueDate", "2031-01-02"},
		{`assignee.update $KEY {"assignee":"me"}`, "assignee", "dana", "assignee", "Dana Whitfield"},
		{`status.transition $KEY {"status":"Done"}`, "status", "In Progress", "status", "In Progress"},
		{`sprint.move $KEY {"sprint":12}`, "Sprint", "13", "sprint", "Sprint"},
	}
	onSites(t, func(b *bench) {
		for _, how := range []string{"answered", "markers dropped", "reply lost", "found later"} {
			for _, c := range cases {
				key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: "S"})
				p := b.plan(strings.ReplaceAll(c.write, "$KEY", key))
				b.sim.DropMarkers(how == "markers dropped")
				b.before(isWrite, func() fault.Fault {
					if b.sim.Edit(key, c.field, c.value); how == "found later" {
						b.sim.Faults.Add(fault.Rule{Match: fault.Reads(), Times: fault.Always, Fault: fault.Fault{Kind: fault.FailBefore}})
					} else if how != "reply lost" {
						return fault.Fault{}
					}
					return fault.Fault{Kind: fault.LoseReply}
				})
				r, err := b.tryApply(p)
				if b.sim.Faults.Heal(); r.State == ledger.Uncertain {
					r, _ = b.applier.Reconcile(b.Context(), r.ID)
					err = applier.Outcome(r)
				}
				b.refused(err, ledger.VerificationFailed, "Dana Whitfield changed "+c.label, c.shown)
				if r.Receipt == nil || len(r.Receipt.Overwritten) != 1 || !strings.Contains(string(r.Receipt.Overwritten[0].Value), c.shown) {
					b.Errorf("%s, %s: the receipt is %s", c.write, how, jsonOf(r.Receipt))
				}
			}
		}
	})
}

func TestOnlyAWatchedEditInTheGapIsReported(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, c := range []struct {
			change func(key string)
			want   ledger.Code
		}{
			{func(key string) { b.sim.Edit(key, "assignee", "sam.lee") }, ledger.VerificationFailed},
			{func(key string) { b.sim.Comment(key, "Wait") }, ledger.VerificationFailed},
			{func(key string) { b.sim.Edit(key, "Story Points", "13") }, ""},
		} {
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: "S"})
			p := b.plan(`status.transition ` + key + ` {"status":"Done"}`)
			b.before(isWrite, func() fault.Fault {
				c.change(key)
				return fault.Fault{}
			})
			r, err := b.tryApply(p)
			b.refused(err, c.want)
			b.equal("what was overwritten and overtaken", fmt.Sprint(len(r.Receipt.Overwritten), len(r.Receipt.Overtaken) > 0), fmt.Sprint(0, c.want != ""))
		}
	})
}

func (b *bench) newIssue() string { return b.sim.Add(simulator.Seed{Project: "ENG", Summary: "S"}) }

func TestASetTellsOfEveryOverwrite(t *testing.T) {
	t.Parallel()
	for _, failing := range []bool{false, true} {
		b := newBench(t, cloud)
		keys := []string{b.newIssue(), b.newIssue()}
		set, _ := b.planSet(`field.update `+keys[0]+` {"summary":"Ours"}`, `field.update `+keys[1]+` {"summary":"Ours"}`, `comment.add ENG-1 {"text":"Hi"}`)
		b.sim.Faults.Choose(func(r fault.Request) fault.Fault {
			for _, key := range keys {
				if r.Write && strings.HasSuffix(r.Path, fmt.Sprint(b.sim.Issue(key).ID)) {
					b.sim.Edit(key, "summary", "Theirs for "+key)
				}
			}
			return fault.Fault{}
		})
		want := ledger.VerificationFailed
		if failing {
			b.sim.Comment("ENG-1", "Stop")
			want = ledger.WritePartial
		}
		b.refused(b.applier.ApplySet(b.Context(), set, nil), want, "Theirs for "+keys[0], "Theirs for "+keys[1])
	}
}

func TestImportedCommentsAreNobodysChange(t *testing.T) {
	onSites(t, func(b *bench) {
		imported := func() string {
			key := b.newIssue()
			for years := range 2 {
				b.sim.AddComment(key, simulator.Comment{Body: "Old", Created: time.Now().AddDate(-1-years, 0, 0)})
			}
			return key
		}
		b.run(`field.update ` + imported() + ` {"summary":"Ours"}`)
		b.applySet(b.tryPlanSet(triage(imported())...))
	})
}

func TestASlowChangelogDoesNotAgeEveryCheck(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	for i := range 105 {
		b.sim.Edit("ENG-1", "labels", fmt.Sprint("l", i))
	}
	p, err := b.planner.Plan(b.Context(), do(`field.update ENG-1 {"summary":"Ours"}`), ledger.Terms{IdempotencyKey: "k"})
	must(t, err)
	b.sim.Faults.Add(fault.Rule{Match: fault.Match{Path: "/changelog"}, Times: fault.Always, Fault: fault.Fault{Kind: fault.SlowReply, Delay: 1100 * time.Millisecond}})
	b.apply(p)
}

func TestASetGoesOnAfterAPersonVouchesForItsComment(t *testing.T) {
	onSites(t, func(b *bench) {
		set, steps := b.planSet(triage(b.newIssue())...)
		b.sim.DropMarkers(true)
		b.sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.LoseReply})
		b.refused(b.applyID(steps[0]), ledger.WriteUncertain)
		_, err := b.applier.Resolve(b.Context(), steps[0], true, "", "")
		must(b.T, err)
		must(b.T, b.applier.ApplySet(b.Context(), set, nil))
	})
}
