package jira_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

func (b *bench) inSprint(summary, status string, sprints ...string) string {
	return b.sim.Add(simulator.Seed{Project: "ENG", Summary: summary, Status: status, Fields: simulator.Fields{"Sprint": sprints}})
}

func (b *bench) sprintsOf(key string) string {
	return fmt.Sprint(b.sim.Issue(key).Fields[b.sim.FieldID("Sprint")])
}

func TestClosingASprintMovesOnlyItsUnfinishedIssues(t *testing.T) {
	onSites(t, func(b *bench) {
		done, open := b.inSprint("Finished", "Done", "12"), b.inSprint("Open", "In Review", "12")
		justDone, justLeft := b.inSprint("Just finished", "To Do", "12"), b.inSprint("Just left", "To Do", "12")
		b.sim.Edit("ENG-5", "Sprint", "12") // a sub-task
		b.sim.SetSearchLag(time.Hour)
		b.sim.Move(justDone, "Done")
		b.sim.Edit(justLeft, "Sprint", "14")

		steps := b.applySet(b.tryPlan(`sprint.close {"sprint":"active","moveUnfinishedTo":"next"}`))
		b.equal("the steps", fmt.Sprint(len(steps), b.sim.Writes()[0].Kind, b.sim.Sprint(12).State), "3sprint.updateclosed")
		b.equal("the sprints", b.sprintsOf("ENG-4")+b.sprintsOf(open)+b.sprintsOf(done)+b.sprintsOf(justDone)+b.sprintsOf(justLeft),
			"[11 12 13][12 13][12][12][14]")

		undo, err := b.tryUndo(steps[0].Step.SetID)
		b.applySet(undo, err)
		b.equal("the sprints after undo", b.sprintsOf(open), "[12]")
		if notes := strings.Join(undo.Notes, "\n"); !strings.Contains(notes, "does not reopen") {
			b.Errorf("the undo's notes are %q", notes)
		}
	})
}

func TestNoIssueMovesWhileItsSprintIsNotClosed(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	set := b.plan(`sprint.close {"sprint":"ENG Sprint 12","moveUnfinishedTo":13}`).Record.ID
	late := b.inSprint("Added after the preview", "To Do", "12")
	err := b.applier.ApplySet(t.Context(), set, func(int, int) {})
	steps, _ := b.host.Steps(t.Context(), set)
	if len(b.sim.Writes()) > 0 || steps[0].Failure == nil || !strings.Contains(steps[0].Failure.Message, late) {
		t.Fatalf("got %v and %s, with the writes %v", err, jsonOf(steps[0]), b.sim.Writes())
	}
	_, err = b.host.Do(t.Context(), ledger.Command{Cancel: &ledger.Review{PlanID: set}})
	must(t, err)
	b.applySet(b.tryPlan(`sprint.close {"sprint":"ENG Sprint 12","moveUnfinishedTo":13}`))
	b.equal("the late issue's sprints", b.sprintsOf(late), "[12 13]")
}

func TestARetryNeverClosesTheNextSprint(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	p := b.plan(`sprint.close {"sprint":"active"}`)
	if warnings := jsonOf(p.Plan.Preview.Warnings); !strings.Contains(warnings, "cannot be undone") || !strings.Contains(warnings, "ENG-4") {
		t.Errorf("the warnings are %s", warnings)
	}
	b.sim.SetSprintState(12, "closed")
	b.sim.SetSprintState(13, "active")
	_, err := b.tryApply(p)
	b.refused(err, ledger.Conflict, "ENG Sprint 12")
	_, err = b.planner.Retry(t.Context(), p.Record.ID, ledger.Terms{})
	b.refused(err, ledger.Conflict)
}

func TestASprintCalledNextKeepsItsName(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	id := b.run(`sprint.create {"name":"Next"}`).Receipt.RemoteID
	b.run(`sprint.move ENG-1 {"sprint":"next"}`)
	b.equal("the sprint", b.sprintsOf("ENG-1"), "["+id+"]")
}

func TestOneSetClosesASprintAndStartsTheNext(t *testing.T) {
	onSites(t, func(b *bench) {
		steps := b.applySet(b.tryPlanSet(
			`sprint.close {"sprint":"active","moveUnfinishedTo":"next"}`,
			`sprint.start {"sprint":"next","startDate":"2027-01-04T09:00+01:00","endDate":"2027-01-18","goal":"Ship it"}`,
			`sprint.create {"name":"ENG Sprint 14"}`,
		))
		b.equal("the states", b.sim.Sprint(12).State+" "+b.sim.Sprint(13).State, "closed active")
		b.equal("the end", string(steps[2].Receipt.After["endDate of ENG Sprint 13"]), `"2027-01-18T12:00:00Z"`)
		id, _ := strconv.Atoi(steps[3].Receipt.RemoteID)
		b.equal("the new sprint", b.sim.Sprint(id).Name, "ENG Sprint 14")
	})
}

func TestAReleaseMovesItsUnresolvedIssuesFirstAndCanBeTakenBack(t *testing.T) {
	onSites(t, func(b *bench) {
		b.sim.Edit("ENG-8", "fixVersions", "2.4")
		b.sim.Edit("ENG-1", "fixVersions", "2.3", "2.4")
		b.run(`version.create {"project":"eng","name":"2.5","description":"Next","releaseDate":"2099-01-31"}`)
		versions := func() string {
			of := func(key string) []string { return b.sim.Issue(key).Fields["fixVersions"] }
			return fmt.Sprint(of("ENG-1"), of("ENG-4"), of("ENG-8"), b.sim.Version("ENG", "2.4").Released)
		}
		steps := b.applySet(b.tryPlan(`version.release {"project":"ENG","name":"2.4","moveUnfixedTo":"2.5"}`))
		b.equal("the versions", versions(), "[2.3 2.5] [2.5] [2.4] true")
		b.equal("the last write", string(b.sim.Writes()[3].Kind), "version.update")
		if b.sim.Version("ENG", "2.4").ReleaseDate == "" {
			b.Error("the release has no date")
		}
		b.applySet(b.tryUndo(steps[0].Step.SetID))
		b.equal("the versions after undo", versions(), "[2.3 2.4] [2.4] [2.4] false")
	})
}

func TestPolicyJudgesEachIssueThatACloseWouldMove(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	b.sim.Add(simulator.Seed{Project: "OPS", Fields: simulator.Fields{"Sprint": {"12"}}})
	b.signIn(func(cfg *jira.Config) { cfg.Projects = []string{"ENG"} })
	_, err := b.tryPlan(`sprint.close {"sprint":12,"moveUnfinishedTo":13}`)
	b.refused(err, ledger.ScopeViolation, "OPS")

	p := b.plan(`sprint.close {"sprint":12}`)
	cfg := configFor(b.sim)
	cfg.Projects = []string{"OPS"}
	b.applyAs(cfg)
	_, err = b.tryApply(p)
	b.refused(err, ledger.ScopeViolation, "ENG")
	b.signIn(func(cfg *jira.Config) { cfg.Projects = []string{"OPS"} })
	for _, line := range []string{`sprint.close {"sprint":12}`, `sprint.create {"board":1,"name":"S"}`, `version.create {"project":"ENG","name":"9"}`} {
		_, err = b.tryPlan(line)
		b.refused(err, ledger.ScopeViolation, "ENG")
	}
}

func TestPlanningWritesSayWhyTheyAreRefused(t *testing.T) {
	onSites(t, func(b *bench) {
		for write, word := range map[string]string{
			`sprint.close ENG-1 {"sprint":12}`:                                       "takes no key",
			`sprint.close {"sprint":13}`:                                             "not been started",
			`sprint.close {"sprint":"Hardening"}`:                                    "2 choices",
			`sprint.close {"sprint":12,"moveUnfinishedTo":12}`:                       "ENG Sprint 13",
			`sprint.close {"sprint":12,"board":"OPS board"}`:                         "matches nothing",
			`sprint.start {"sprint":13}`:                                             "endDate",
			`sprint.start {"sprint":11,"endDate":"2099-01-01"}`:                      "is closed",
			`sprint.start {"sprint":13,"endDate":"2001-01-01"}`:                      "not after the start",
			`sprint.start {"sprint":13,"endDate":"01/02/2099"}`:                      "2026-01-31",
			`sprint.create {"name":"S","board":"ENG flow"}`:                          "kanban",
			`sprint.create {"name":"` + strings.Repeat("x", 31) + `"}`:               "at most 30",
			`sprint.create {"name":"ENG Sprint 12"}`:                                 "already exists",
			`version.create {"name":"9"}`:                                            "several are bound",
			`version.create {"project":"ENG","name":"2.4","description":"Other"}`:    "already exists",
			`version.create {"project":"ENG","name":"9","releaseDate":"31/01/2026"}`: "2026-01-31",
			`version.release {"project":"ENG","name":"2.5"}`:                         "2.4",
			`version.release {"project":"ENG","name":"2.4","moveUnfixedTo":"2.4"}`:   "other unreleased",
			`issue.rank ENG-1 {"before":"ENG-1"}`:                                    "itself",
			`issue.rank ENG-1 {"before":"ENG-2","after":"ENG-3"}`:                    "either",
			`watcher.add ENG-1 {"user":"Sam"}`:                                       "Sam Okafor",
		} {
			_, err := b.tryPlan(write)
			b.refused(err, ledger.InputInvalid, word)
		}
		for _, write := range []string{
			`sprint.close {"sprint":11,"moveUnfinishedTo":13}`, `sprint.start {"sprint":12}`, `watcher.remove ENG-1 {"user":"me"}`,
			`version.create {"project":"ENG","name":"2.4"}`, `issue.rank ENG-2 {"after":"ENG-1"}`, `issue.rank ENG-2 {"before":"ENG-3"}`,
		} {
			_, err := b.tryPlan(write)
			b.refused(err, ledger.NoChange)
		}
	})
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	t.Parallel()
	b := newBench(t, withUser(cloud, simulator.AdministerProjects, simulator.ViewWatchers, simulator.ScheduleIssues))
	b.sim.SeedSample()
	_, err := b.tryPlan(`version.create {"project":"ENG","name":"9"}`)
	b.refused(err, ledger.InputInvalid, "Administer Projects")

	b.sim.Watch("ENG-1", "zoe")
	_, err = b.tryPlan(`watcher.remove ENG-1 {"user":"Zoë Müller"}`)
	b.refused(err, ledger.AuthFailed, "who watches")
	b.run(`watcher.add ENG-1 {"user":"me"}`)
	_, err = b.tryPlan(`watcher.remove ENG-1 {"user":"Zoë Müller"}`)
	b.refused(err, ledger.AuthFailed, "who watches")

	// Jira answers this with a 207.
	_, err = b.tryApply(b.plan(`issue.rank ENG-4 {"before":"ENG-1"}`))
	b.refused(err, ledger.WriteRejected, "may not schedule")
}

func TestWatchersAndRanksAreUndone(t *testing.T) {
	onSites(t, func(b *bench) {
		b.sim.Watch("ENG-4", "zoe")
		state := func() string { return fmt.Sprint(b.sim.Watchers("ENG-4"), b.sim.Ranked("ENG")) }
		for _, write := range []string{
			`watcher.add ENG-4 {"user":"sam.lee@example.com"}`, `watcher.remove ENG-4 {"user":"Zoë Müller"}`,
			`issue.rank ENG-4 {"before":"ENG-1"}`, `issue.rank ENG-1 {"after":"ENG-8"}`, `issue.rank ENG-2 {"before":"ENG-7"}`,
		} {
			before := state()
			r := b.run(write)
			if state() == before {
				b.Errorf("%s changed nothing", write)
			}
			b.applySet(b.tryUndo(r.ID))
			b.equal("the site after undoing "+write, state(), before)
		}
		r := b.run(`issue.rank ENG-4 {"before":"ENG-1"}`)
		b.sim.RankBefore("ENG-4", "ENG-8")
		_, err := b.tryUndo(r.ID)
		b.cannotUndo(err, "has changed since")

		b.sim.Watch("ENG-1", "morgan")
		b.run(`watcher.remove ENG-1 {"user":"Morgan Hale"}`)
	})
}

func TestRanksOfASetBuildOnEachOther(t *testing.T) {
	onSites(t, func(b *bench) {
		b.applySet(b.tryPlanSet(
			`issue.rank ENG-7 {"before":"ENG-1"}`, `issue.rank ENG-8 {"after":"ENG-7"}`,
			`new=issue.create {"project":"ENG","issueType":"Task","summary":"S"}`, `issue.rank @new {"after":"ENG-8"}`,
			`watcher.add @new {"user":"Sam Lee"}`, `issue.rank ENG-3 {"before":"@new"}`,
		))
		ranked := b.sim.Ranked("ENG")
		b.equal("the top", fmt.Sprint(ranked[:3], b.sim.Watchers(ranked[3]), ranked[4]), "[ENG-7 ENG-8 ENG-3] [sam.lee]ENG-1")
	})
}

func TestAnOrderThatWasThereBeforeProvesNoRank(t *testing.T) {
	onSites(t, func(b *bench) {
		r := b.lose(b.plan(`issue.rank ENG-1 {"before":"ENG-7"}`), fault.DropRequest, func() {})
		b.equal("a dropped rank", string(r.State), "uncertain")
		r = b.lose(b.plan(`issue.rank ENG-2 {"before":"ENG-6"}`), fault.LoseReply, func() {})
		b.equal("a rank whose reply was lost", string(r.State), "applied")
	})
}

func TestAColleaguesVersionOfTheSameNameIsNotTakenForThePlans(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	r := b.lose(b.plan(`version.create {"project":"ENG","name":"9","description":"Ours"}`), fault.DropRequest, func() {
		b.sim.PutVersion("ENG", simulator.Version{Name: "9", Description: "Theirs"})
	})
	b.equal("the state", string(r.State), "uncertain")
}
