package jira_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

func TestPlansMadeTogetherAllApply(t *testing.T) {
	onSites(t, func(b *bench) {
		own := b.run(`comment.add ENG-1 {"text":"Mine"}`).Receipt.RemoteID
		var plans []planner.Result
		for _, write := range []string{
			`comment.delete ENG-1 {"id":` + own + `}`, `field.update ENG-1 {"labels":{"add":["a"]}}`, `comment.add ENG-1 {"text":"One"}`,
			`assignee.update ENG-1 {"assignee":"me"}`, `description.update ENG-1 {"append":"- [x] [done](https://example.com \"t\")"}`,
			`field.update ENG-1 {"labels":{"add":["b"],"remove":["checkout"]},"summary":"New","priority":"Low"}`,
			`link.add ENG-1 {"relation":"blocks","issue":"ENG-2"}`, `link.add ENG-1 {"relation":"blocks","issue":"ENG-3"}`,
			`status.transition ENG-1 {"status":"Done"}`, `field.update ENG-1 {"labels":{"add":["c"]}}`, `comment.add ENG-1 {"text":"Two"}`,
		} {
			plans = append(plans, b.plan(write))
		}
		for _, p := range plans {
			b.apply(p)
		}
		b.equal("the labels", fmt.Sprint(b.sim.Issue("ENG-1").Labels), "[a b c]")
	})
}

func TestTwoPlansDoNotBothReplaceAField(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, c := range [][3]string{
			{`field.update ENG-1 {"labels":{"add":["a"]}}`, `field.update ENG-1 {"labels":["b"]}`, "labels"},
			{`field.update ENG-1 {"Story Points":1}`, `field.update ENG-1 {"customfield_10016":2}`, "Story Points"},
			{`assignee.update ENG-1 {"assignee":"me"}`, `assignee.update ENG-1 {"assignee":"Sam Lee"}`, "assignee"},
			{`status.transition ENG-1 {"status":"Done"}`, `status.transition ENG-1 {"status":"In Review"}`, "status"},
			{`description.update ENG-1 {"append":"a"}`, `description.update ENG-1 {"append":"b"}`, "description"},
			{`sprint.move ENG-1 {"sprint":12}`, `sprint.move ENG-1 {"sprint":13}`, "sprint"},
		} {
			first, second := b.plan(c[0]), b.plan(c[1])
			b.apply(first)
			_, err := b.tryApply(second)
			b.refused(err, ledger.Conflict, c[2])
		}
	})
}

func TestOutsideChangesStopAPlan(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, c := range []struct {
			change func(key string)
			code   ledger.Code
			word   string
		}{
			{func(key string) { b.sim.Move(key, "Done") }, ledger.Conflict, "status"},
			{func(key string) { b.sim.Edit(key, "assignee", "dana") }, ledger.Conflict, "Dana Whitfield"},
			{func(key string) { b.sim.Edit(key, "description", "New") }, ledger.Conflict, "description"},
			{func(key string) { b.sim.Edit(key, "priority", "Low") }, ledger.Conflict, "priority"},
			{func(key string) { b.sim.Edit(key, "labels", "x") }, ledger.Conflict, "labels"},
			{func(key string) { b.sim.Comment(key, "Stop") }, ledger.Conflict, "newestComment"},
			{func(key string) { b.sim.Delete(key) }, ledger.Conflict, "deleted"},
			{func(key string) { b.sim.MoveToProject(key, "OPS") }, ledger.Conflict, "OPS"},
			{func(key string) { b.sim.MoveToProject(key, "HELP") }, ledger.ScopeViolation, "HELP"},
			{func(string) { b.sim.Revoke(simulator.Token) }, ledger.AuthFailed, "token"},
		} {
			b.signIn(func(cfg *jira.Config) { cfg.Projects = []string{"ENG", "OPS"} })
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: "S"})
			// More than Jira embeds in an issue.
			for range 105 {
				b.sim.Comment(key, "Chatter")
			}
			p := b.plan(`comment.add ` + key + ` {"text":"Hi"}`)
			c.change(key)
			_, err := b.tryApply(p)
			b.refused(err, c.code, c.word)
		}
		b.equal("the number of writes", fmt.Sprint(b.sim.Faults.Counts().Writes), "0")
	})
}

func TestAnOldKeyPlansForTheIssueWhereItIsNow(t *testing.T) {
	onSites(t, func(b *bench) {
		key := b.sim.MoveToProject("ENG-2", "OPS")
		steps := b.applySet(b.tryPlanSet(`comment.add ENG-2 {"text":"Hi"}`, `comment.add ENG-1 {"text":"Hi"}`))
		b.equal("the target", steps[0].Receipt.Key+jsonOf(steps[0].Facts.Projects), key+`["OPS"]`)

		b.signIn(func(cfg *jira.Config) { cfg.Projects = []string{"ENG"} })
		_, err := b.tryPlan(`comment.add ENG-2 {"text":"Again"}`)
		b.refused(err, ledger.ScopeViolation, "OPS")
	})
}

// A forger rewrites a basis, and derives the rest honestly, so that the plan agrees with itself.
func TestAForgedBasisWritesNothing(t *testing.T) {
	onSites(t, func(b *bench) {
		id := func(key string) string { return fmt.Sprintf(`"%d"`, b.sim.Issue(key).ID) }
		stranger := fmt.Sprint(b.sim.Issue("ENG-4").Comments[0].ID)
		own := b.run(`comment.add ENG-4 {"text":"Mine"}`).Receipt.RemoteID
		writes := b.sim.Faults.Counts().Writes
		for _, c := range [][]string{
			{`field.update ENG-1 {"Story Points":3}`, "customfield_10016", "customfield_10041"},
			{`field.update ENG-1 {"Tags":["a"]}`, "customfield_10040", "labels"},
			{`field.update ENG-1 {"Story Points":3}`, `"Story Points"`, `"Customer"`, "Story Points", "Customer", "customfield_10016", "customfield_10041"},
			{`field.update ENG-1 {"priority":"Low"}`, `"name":"Low","id":"4"`, `"name":"Low","id":"1"`},
			{`assignee.update ENG-1 {"assignee":"Sam Lee"}`, b.sim.UserID("sam.lee"), b.sim.UserID("dana")},
			{`assignee.update ENG-1 {"assignee":"me"}`, b.sim.UserID("alex"), b.sim.UserID("dana")},
			{`status.transition ENG-1 {"status":"In Review"}`, `"id":"31"`, `"id":"41"`},
			{`comment.add ENG-1 {"text":"Hi"}`, id("ENG-1"), id("OPS-1")},
			{`comment.add OPS-1 {"text":"Hi"}`, "OPS", "ENG"},
			{`comment.add OPS-1 {"text":"Hi"}`, `["OPS"]`, `["ENG"]`},
			{`comment.add ENG-1 {"text":"Hi"}`, `"key":"ENG-1","input"`, `"key":"ENG-2","input"`},
			{`comment.add ENG-1 {"text":"Hi"}`, id("ENG-1"), `"../myself"`},
			{`comment.add HELP-1 {"text":"Hi","internal":true}`, `"internal":true,`, "", "service_desk", "software"},
			{`comment.delete ENG-4 {"id":` + own + `}`, own, stranger},
			{`issue.create {"project":"OPS","issueType":"Task","summary":"S"}`, `["OPS"]`, `["ENG"]`},
			{`description.update ENG-2 {"append":"More"}`, `"shown":"More"`, `"shown":"Less"`},
			{`description.update ENG-2 {"append":"More"}`, `"append":"More"`, `"append":"Less"`},
			{`description.update ENG-2 {"append":"More"}`, `"edit":`, `"none":`},
			{`description.update ENG-2 {"append":"More"}`, `,"keepsStart":true`, ``},
			{`description.update ENG-2 {"replace":"New"}`, `whole cart.","type`, `forged.","type`, `"texts":{"description":"One`, `"texts":{"description":"Two`, `cart."}`, `forged."}`},
			{`link.add ENG-1 {"relation":"blocks","issue":"ENG-2"}`, id("ENG-2"), id("OPS-1")},
			{`link.add ENG-1 {"relation":"blocks","issue":"ENG-2"}`, `,"kind":"inward"`, ""},
			{`link.remove ENG-4 {"relation":"blocks","issue":"ENG-6"}`, fmt.Sprintf(`"%d"`, b.sim.Issue("ENG-4").Links[0].ID), fmt.Sprintf(`"%d"`, b.sim.Link("OPS-1", "Blocks", "OPS-2"))},
			{`sprint.move ENG-1 {"sprint":"active"}`, `"id":"12"`, `"id":"13"`},
			{`worklog.add ENG-1 {"timeSpent":"1d"}`, `"8h"`, `"80h"`},
		} {
			honest := b.plan(c[0])
			_, err := b.host.Do(b.Context(), ledger.Command{Cancel: &ledger.Review{PlanID: honest.Record.ID}})
			must(b.T, err)
			forged := *honest.Plan
			forged.Basis = ledger.Basis{}
			must(b.T, ledger.Unmarshal([]byte(strings.NewReplacer(c[1:]...).Replace(jsonOf(honest.Plan.Basis))), &forged.Basis))
			if jsonOf(forged.Basis) == jsonOf(honest.Plan.Basis) {
				b.Fatalf("%q forges nothing in %s", c, jsonOf(forged.Basis))
			}
			if derived, err := b.jira.Derive(forged.Basis, append([]string{"Customer"}, customFields...)); err == nil {
				forged.Derived = derived
			}
			r, err := b.host.Do(b.Context(), ledger.Command{Create: &ledger.Create{PlanID: ledger.NewID(time.Now()), Plan: &forged, Since: honest.Record.Since}})
			must(b.T, err)
			if r, err = b.tryApply(planner.Result{Record: r}); !strings.Contains(" WRITE_CONFLICT WRITE_PLAN_TAMPERED WRITE_FIELD_NOT_ALLOWED WRITE_SCOPE_VIOLATION ", " "+string(ledger.CodeOf(err))+" ") {
				b.Errorf("%q: the plan is %s, with the error %v", c, r.State, err)
			}
		}
		b.equal("the number of forged writes", fmt.Sprint(b.sim.Faults.Counts().Writes-writes), "0")
	})
}

func TestMeIsWhoeverPlanned(t *testing.T) {
	onSites(t, func(b *bench) {
		cfg := configFor(b.sim)
		if cfg.Token = simulator.ColleagueToken; b.cloud {
			cfg.Email = simulator.ColleagueEmail
		}
		b.applyAs(cfg)
		b.run(`assignee.update ENG-1 {"assignee":"me"}`)
		b.equal("the assignee", b.sim.Issue("ENG-1").Assignee, "alex")
	})
}

var marked = []string{
	`comment.add ENG-1 {"text":"Hi"}`, `field.update ENG-1 {"labels":{"add":["a"]}}`, `status.transition ENG-1 {"status":"Done"}`,
	`assignee.update ENG-1 {"assignee":"me"}`, `description.update ENG-1 {"append":"More"}`, `worklog.add ENG-1 {"timeSpent":"1h"}`,
	`link.add ENG-1 {"url":"https://example.com"}`, `issue.create {"project":"ENG","issueType":"Task","summary":"S"}`,
}

// A ledger restored from a backup has forgotten a write. Only the marker, under every later write, can tell it.
func TestACheckFindsEveryMarkerThatTheAttemptOwns(t *testing.T) {
	onSites(t, func(b *bench) {
		var attempts []ledger.Attempt
		for i, write := range marked {
			p, err := b.planner.Plan(b.Context(), do(write), ledger.Terms{IdempotencyKey: fmt.Sprint("key-", i)})
			must(b.T, err)
			r := b.apply(p)
			if !r.Receipt.MarkerSeen {
				b.Errorf("%s: the marker was not read back", write)
			}
			other := ledger.NewID(time.Now())
			attempts = append(attempts,
				ledger.Attempt{Plan: p.Plan, Marker: ledger.Marker{PlanID: r.ID}},
				ledger.Attempt{Plan: p.Plan, Marker: ledger.Marker{PlanID: other}, Forerunners: []ledger.ID{r.ID}},
				ledger.Attempt{Plan: p.Plan, Marker: ledger.Marker{PlanID: other, Key: r.Marker().Key}},
				ledger.Attempt{Plan: p.Plan, Marker: ledger.Marker{PlanID: other, Key: "another"}})
		}
		for i, a := range attempts {
			a.Planned = time.Now()
			seen, err := b.jira.Check(b.Context(), &a)
			if must(b.T, err); (seen.Landed != nil) != (i%4 != 3) {
				b.Errorf("%s, attempt %d: landed is %s", marked[i/4], i%4, jsonOf(seen.Landed))
			}
		}
	})
}

func TestAnotherLedgersUseOfAKeyIsNotThisWrite(t *testing.T) {
	t.Parallel()
	ours, theirs := newBench(t, cloud), newBench(t, cloud)
	theirs.sim = ours.sim
	theirs.signIn(func(*jira.Config) {})
	for i, b := range []*bench{theirs, ours} {
		b.applySet(b.planner.Plan(b.Context(), do(fmt.Sprintf(`comment.add ENG-1 {"text":"Release %d"}`, i)), ledger.Terms{IdempotencyKey: "release"}))
	}
	ours.equal("the comments", fmt.Sprint(len(ours.sim.Issue("ENG-1").Comments)), "2")
}

func TestALostWriteIsFoundUnderLaterOnes(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, write := range marked[:2] {
			r := b.lose(b.plan(write), fault.LoseReply, func() {
				for i := range 130 {
					b.sim.Comment("ENG-1", "Chatter")
					b.sim.Edit("ENG-1", "labels", fmt.Sprint("l", i))
				}
			})
			// A Data Center that cuts its history short has no other way to give it.
			if cut := !b.cloud && b.contrary && write == marked[1]; r.State != ledger.Applied && (!cut || r.State != ledger.Uncertain) {
				b.Errorf("%s ended %s: %s", write, r.State, jsonOf(r.Doubt))
			}
		}
	})
}

func TestEffectsFoundLaterLetOtherPlansApply(t *testing.T) {
	onSites(t, func(b *bench) {
		first, lost := b.plan(`field.update ENG-1 {"labels":{"add":["a"]}}`), b.plan(`field.update ENG-1 {"labels":{"add":["b"]}}`)
		comment, last := b.plan(`comment.add ENG-1 {"text":"Hi"}`), b.plan(`status.transition ENG-1 {"status":"Done"}`)
		for _, p := range []planner.Result{comment, last} {
			_, err := b.host.Do(b.Context(), ledger.Command{Queue: &ledger.Review{PlanID: p.Record.ID}})
			must(b.T, err)
		}
		b.apply(first)
		b.equal("the effects", jsonOf(b.lose(lost, fault.LoseReply, func() {}).Receipt.Effects), `{"labels":["a","b","checkout"]}`)
		b.lose(comment, fault.LoseReply, func() {})
		b.apply(last)
	})
}

func TestNotLandedOnlyOnProof(t *testing.T) {
	onSites(t, func(b *bench) {
		for i, write := range marked[:len(marked)-1] {
			b.run(write) // shows that the site keeps this operation's marker
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: fmt.Sprint("Issue ", i)})
			r := b.lose(b.plan(strings.Replace(write, "ENG-1", key, 1)), fault.DropRequest, func() { b.sim.Comment(key, "A colleague's") })
			if r.State != ledger.Failed || r.Failure.Code != ledger.WriteNotLanded {
				b.Errorf("%s ended %s: %s", write, r.State, jsonOf(r.Doubt))
			}
		}

		stays := func(why, write string, kind fault.Kind, meanwhile func()) {
			if r := b.lose(b.plan(write), kind, meanwhile); r.State != ledger.Uncertain {
				b.Errorf("%s: the plan ended %s", why, r.State)
			}
		}
		stays("no marker", `link.add ENG-6 {"relation":"blocks","issue":"ENG-7"}`, fault.DropRequest, func() {})
		stays("a create", `issue.create {"project":"ENG","issueType":"Task","summary":"Lost"}`, fault.DropRequest, func() {})
		stays("a deleted comment", `comment.add ENG-5 {"text":"Hi"}`, fault.LoseReply, func() {
			comments := b.sim.Issue("ENG-5").Comments
			b.sim.DeleteComment(comments[len(comments)-1].ID)
		})
		stays("a deleted issue", `comment.add ENG-8 {"text":"Hi"}`, fault.LoseReply, func() { b.sim.Delete("ENG-8") })
		b.sim.DropMarkers(true)
		stays("a write that was taken back", `assignee.update ENG-2 {"assignee":"me"}`, fault.LoseReply, func() { b.sim.Edit("ENG-2", "assignee") })
		stays("a comment that was reworded", `comment.add ENG-3 {"text":"Hi"}`, fault.LoseReply, func() { b.sim.EditComment(b.sim.Issue("ENG-3").Comments[0].ID, "Bye") })
		stays("a bad token", `comment.add ENG-4 {"text":"Hi"}`, fault.DropRequest, func() { b.sim.Revoke(simulator.Token) })
	})
}

func TestALostCreateIsFoundWhileSearchLags(t *testing.T) {
	onSites(t, func(b *bench) {
		b.sim.SetSearchLag(time.Hour)
		b.run(`issue.create {"project":"ENG","issueType":"Bug","summary":"Crash"}`)
		r := b.lose(b.plan(`issue.create {"project":"ENG","issueType":"Task","summary":"Crash"}`), fault.LoseReply, func() {})
		if r.State != ledger.Applied || b.sim.Issue(r.Receipt.Key).Type != "Task" {
			b.Errorf("the plan is %s", jsonOf(r))
		}
	})
}

func TestAdoptTakesOnlyAnIssueThatThePlanCouldHaveMade(t *testing.T) {
	onSites(t, func(b *bench) {
		others := b.run(`issue.create {"project":"ENG","issueType":"Bug","summary":"Crash"}`).Receipt.Key
		b.sim.DropMarkers(true)
		r := b.lose(b.plan(`issue.create {"project":"ENG","issueType":"Task","summary":"Crash"}`), fault.LoseReply, func() {})
		issues := b.sim.Issues()
		made := issues[len(issues)-1].Key
		if r.State != ledger.Uncertain || !strings.Contains(r.Doubt.Seen, made) {
			b.Fatalf("the plan is %s", jsonOf(r))
		}
		for key, word := range map[string]string{others: "another plan", "OPS-1": "not in ENG"} {
			_, err := b.applier.Resolve(b.Context(), r.ID, true, key, "")
			b.refused(err, ledger.InputInvalid, word)
		}
		r, err := b.applier.Resolve(b.Context(), r.ID, true, strings.ToLower(made), "")
		must(b.T, err)
		b.equal("the receipt", fmt.Sprint(r.Receipt.Created.Key, r.Receipt.JudgedBy, r.Receipt.Verified), made+"persontrue")
	})
}
