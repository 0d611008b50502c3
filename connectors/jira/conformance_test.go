package jira_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/conformance"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

// conformant has a write of each operation, and of each way that one can be sent. $ID is the comment that first adds.
var conformant = []struct{ name, first, write, other string }{
	{"comment", "", `comment.add ENG-1 {"text":"Shipped, @[Dana Whitfield]."}`, `{"text":"Not yet."}`},
	{"reword", `comment.add ENG-1 {"text":"First"}`, `comment.update ENG-1 {"id":$ID,"text":"Second"}`, ""},
	{"delete", `comment.add ENG-1 {"text":"First"}`, `comment.delete ENG-1 {"id":$ID}`, ""},
	{"fields", "", `field.update ENG-1 {"priority":"Low","labels":{"add":["ui"]},"Story Points":3}`, `{"priority":"Lowest"}`},
	{"move", "", `status.transition ENG-1 {"status":"Done"}`, `{"status":"In Review"}`},
	{"assign", "", `assignee.update ENG-1 {"assignee":"Sam Lee"}`, `{"assignee":"me"}`},
	{"create", "", `issue.create {"project":"ENG","issueType":"Task","summary":"Crash","description":"On *start*."}`, `{"project":"ENG","issueType":"Bug","summary":"Other"}`},
	{"describe", "", `description.update ENG-1 {"append":"Done."}`, `{"replace":"New"}`},
	{"link", "", `link.add ENG-1 {"relation":"blocks","issue":"ENG-2"}`, `{"relation":"is blocked by","issue":"ENG-2"}`},
	{"link a page", "", `link.add ENG-1 {"url":"https://example.com/a","title":"A"}`, `{"url":"https://example.com/b"}`},
	{"unlink", "", `link.remove ENG-4 {"relation":"blocks","issue":"ENG-6"}`, ""},
	{"unlink a page", `link.add ENG-1 {"url":"https://example.com/a"}`, `link.remove ENG-1 {"url":"https://example.com/a"}`, ""},
	{"attach", "", `attachment.add ENG-1 {"file":"server.log"}`, `{"file":"other.log"}`},
	{"detach", `attachment.add ENG-1 {"file":"server.log"}`, `attachment.delete ENG-1 {"id":$ID}`, ""},
	{"log", "", `worklog.add ENG-1 {"timeSpent":"90m","text":"Profiling"}`, `{"timeSpent":"1d"}`},
	{"sprint", "", `sprint.move ENG-1 {"sprint":"active"}`, `{"sprint":13}`},
	{"rank", "", `issue.rank ENG-1 {"before":"ENG-7"}`, `{"after":"ENG-7"}`},
	{"watch", "", `watcher.add ENG-1 {"user":"Sam Lee"}`, `{"user":"me"}`},
	{"unwatch", `watcher.add ENG-1 {"user":"Sam Lee"}`, `watcher.remove ENG-1 {"user":"Sam Lee"}`, ""},
	{"new version", "", `version.create {"project":"ENG","name":"2.5","releaseDate":"2099-01-31"}`, `{"project":"ENG","name":"2.6"}`},
	{"release", "", `version.release {"project":"ENG","name":"2.4"}`, `{"project":"ENG","name":"2.3"}`},
	{"new sprint", "", `sprint.create {"name":"ENG Sprint 14","goal":"Ship"}`, `{"name":"Other","board":1}`},
	{"start", `sprint.close {"sprint":12}`, `sprint.start {"sprint":13,"endDate":"2099-01-31"}`, ""},
	{"close", "", `sprint.close {"sprint":12}`, ""},
}

func TestConformance(t *testing.T) {
	t.Parallel()
	untested := jira.Operations()
	for _, c := range conformant {
		untested = slices.DeleteFunc(untested, func(op ledger.Operation) bool { return op.Name == do(c.write).Operation })
		for site, options := range sites() {
			t.Run(c.name+"/"+site, func(t *testing.T) {
				t.Parallel()
				conformance.Run(t, func(t *testing.T) conformance.Fixture { return fixture(t, options, c.first, c.write, c.other) })
			})
		}
	}
	for _, op := range untested {
		t.Errorf("%s does not go through the conformance suite", op.Name)
	}
}

func fixture(t *testing.T, options simulator.Options, first, write, other string) conformance.Fixture {
	sim := startSite(t, options)
	good, bad := configFor(sim), configFor(sim)
	bad.Token = conformance.Canary
	f := conformance.Fixture{
		Driver: driverOf(connect(t, good)), BadToken: driverOf(connect(t, bad)), Token: good.Token, Faults: sim.Faults,
		Intent: do(write), Writes: func() int { return len(sim.Writes()) }, DropMarkers: func() { sim.DropMarkers(true) },
	}
	if strings.Contains(write, "Story Points") {
		f.Fields = []string{"Story Points"}
	}
	if other != "" {
		f.Other = ledger.JSON(other)
	}
	if key := f.Intent.Key; key != "" {
		f.Disturb = func() { sim.Edit(key, "summary", "Changed by a colleague") }
	}
	switch f.Intent.Operation {
	case "version.create":
		f.Disturb = func() { sim.PutVersion("ENG", simulator.Version{Name: "2.5"}) }
	case "version.release":
		f.Disturb = func() { sim.PutVersion("ENG", simulator.Version{Name: "2.4", Released: true}) }
	case "sprint.start":
		f.Disturb = func() { sim.SetSprintState(13, "active") }
	case "sprint.close":
		f.Disturb = func() { sim.SetSprintState(12, "closed") }
	}
	if first != "" {
		f.Prepare = func(apply func(ledger.Intent) *ledger.Receipt) ledger.Intent {
			return do(strings.ReplaceAll(write, "$ID", apply(do(first)).RemoteID))
		}
	}
	return f
}
