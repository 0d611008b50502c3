package jira_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/conformance"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

var appFields = []string{"Squad", "Servers", "Account", "Security Level", "Story Points"}

// demanding gives a site fields of every kind, a Bug that requires them, and moves that demand a comment.
func demanding(options simulator.Options) simulator.Options {
	setup := simulator.SampleSetup()
	setup.Fields = append(setup.Fields,
		simulator.CustomField{ID: "customfield_10001", Name: "Squad", Type: "atlassian-team", Options: []string{"Core", "Edge"}},
		simulator.CustomField{ID: "customfield_10002", Name: "Servers", Type: "cmdb-object-cftype", Options: []string{"db-1", "db-2"}},
		simulator.CustomField{ID: "customfield_10003", Name: "Account", Type: "account", Options: []string{"Acme", "Zenith"}},
		simulator.CustomField{ID: "customfield_10004", Name: "Environment", Type: "select", Options: []string{"Live", "Test"}},
		simulator.CustomField{ID: "security", Name: "Security Level", Type: "security", Options: []string{"Staff"}},
	)
	eng := &setup.Projects[0]
	eng.Required = map[string][]string{"Bug": {"versions", "environment", "timetracking", "Squad", "Servers", "Account"}}
	eng.Workflow.Statuses = append(eng.Workflow.Statuses, simulator.Status{Name: "Blocked", Category: "indeterminate"})
	eng.Workflow.Transitions = append(eng.Workflow.Transitions, simulator.Transition{
		ID: "51", Name: "Blocked", To: "Blocked", Screen: []string{"versions", "timetracking"}, Validated: []string{"comment"},
	})
	options.Setup = setup
	return options
}

func onDemandingSites(t *testing.T, test func(*bench)) {
	t.Helper()
	t.Parallel()
	for name, options := range sites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, demanding(options))
			b.sim.SeedSample()
			b.allow(appFields...)
			test(b)
		})
	}
}

// withIDs puts in the site's ids for $TEAM0, $SERVER1, $ACCOUNT0 and so on.
func withIDs(cloud bool, line string) string {
	team, server := "", "CMDB-"
	if cloud {
		team, server = "36885b3c-1bf0-4f85-a357-c5b858c", simulator.Workspace+":"
	}
	first := 20000 + 1000*len(simulator.SampleSetup().Fields)
	return strings.NewReplacer(
		"$TEAM", fmt.Sprint(team, first/10), "$SERVER", fmt.Sprint(server, first/10+100), "$ACCOUNT", fmt.Sprint(first/10+200),
	).Replace(line)
}

func (b *bench) fields(key string, ids ...string) string {
	var values []string
	for _, id := range ids {
		values = append(values, strings.Join(b.sim.Issue(key).Fields[id], ","))
	}
	return strings.Join(values, "|")
}

const requiredOfABug = `"affectsVersions":["2.3"],"environment":"Safari **17**","originalEstimate":"1d 4h",
	"Squad":"$TEAM0","Servers":["$SERVER0"],"Account":{"raw":$ACCOUNT0}`

func TestABugIsFiledWithAllThatItsScreenRequires(t *testing.T) {
	onDemandingSites(t, func(b *bench) {
		_, err := b.tryPlan(`issue.create {"project":"ENG","issueType":"Bug","summary":"S"}`)
		b.refused(err, ledger.InputInvalid, "affectsVersions: is required", "2.4", "environment: is", "originalEstimate: is", "Squad: is", "Account: is")

		key := b.run(withIDs(b.cloud, `issue.create {"project":"ENG","issueType":"Bug","summary":"S","reporter":"Sam Lee",
			"Security Level":"staff",`+requiredOfABug+`}`)).Receipt.Key
		ids := []string{"versions", "reporter", "timeoriginalestimate", "timeestimate", "customfield_10001", "customfield_10002", "customfield_10003", "security"}
		const filed = "2.3|sam.lee|43200|43200|Core|db-1|Acme|Staff"
		b.equal("the new bug", b.fields(key, ids...), filed)
		environment := b.fields(key, "environment")

		edit := b.run(withIDs(b.cloud, `field.update `+key+` {"affectsVersions":{"add":["2.4"]},"environment":"Chrome","reporter":"me",
			"remainingEstimate":"0m","Squad":"$TEAM1","Servers":{"add":["$SERVER1"]},"Account":{"raw":$ACCOUNT1},"Security Level":null}`))
		b.equal("the edited bug", b.fields(key, ids...), "2.3,2.4|alex|43200|0|Edge|db-1,db-2|Zenith|")
		b.applySet(b.tryUndo(edit.ID))
		b.equal("the bug after the undo", b.fields(key, ids...), filed)
		if got := b.fields(key, "environment"); !strings.Contains(got, "Safari") || strings.Contains(got, "strong") != strings.Contains(environment, "strong") {
			b.Errorf("the environment is %s, and was %s", got, environment)
		}

		for write, words := range map[string][]string{
			`{"Squad":"Core"}`:            {"is not a team's", " for Core"},
			`{"Servers":["db-1"]}`:        {"is not an object's", withIDs(b.cloud, "$SERVER0")},
			`{"Account":"Acme"}`:          {`{"raw": JSON}`},
			`{"Story Points":{"raw":3}}`:  {"takes no raw value"},
			`{"originalEstimate":"90"}`:   {"1d 4h"},
			`{"environment":{"add":"x"}}`: {"must be"},
			`{"affectsVersions":["9.9"]}`: {"2.4"},
		} {
			_, err := b.tryPlan("field.update " + key + " " + write)
			b.refused(err, ledger.InputInvalid, words...)
		}
	})
}

func TestOneEstimateLeavesTheOtherAlone(t *testing.T) {
	onSites(t, func(b *bench) {
		first := b.run(`field.update ENG-1 {"originalEstimate":"90m"}`)
		b.equal("first estimates", b.fields("ENG-1", "timeoriginalestimate", "timeestimate"), "5400|5400")
		b.applySet(b.tryUndo(first.ID))
		b.equal("undone estimates", b.fields("ENG-1", "timeoriginalestimate", "timeestimate"), "|")

		b.run(`field.update ENG-4 {"originalEstimate":"1w"}`)
		b.equal("the estimates", b.fields("ENG-4", "timeoriginalestimate", "timeestimate"), "144000|28800")
		stale := b.plan(`field.update ENG-4 {"originalEstimate":"2w"}`)
		b.sim.Edit("ENG-4", "timeestimate", "3600")
		_, err := b.tryApply(stale)
		b.refused(err, ledger.Conflict, "remainingEstimate")
		_, err = b.tryPlanSet(`new=issue.create {"project":"ENG","issueType":"Task","summary":"S"}`, `field.update @new {"originalEstimate":"1h"}`)
		b.refused(err, ledger.InputInvalid, "give both")
	})
}

func TestARefusalGivesThePolicysLine(t *testing.T) {
	onDemandingSites(t, func(b *bench) {
		b.allow("Story Points")
		for write, line := range map[string]string{
			`field.update ENG-2 {"severity":"Major"}`:                             "fields: [Story Points, Severity]",
			`field.update ENG-2 {"customfield_10051":"x"}`:                        "fields: [Story Points, customfield_10051]",
			`field.update ENG-2 {"Environment":"Live"}`:                           "fields: [Story Points, Environment]",
			`field.update ENG-2 {"security":"Staff"}`:                             "fields: [Story Points, Security Level]",
			`field.update ENG-2 {"Affects Version/s":"2.3"}`:                      "use affectsVersions",
			`issue.create {"project":"OPS","issueType":"Incident","summary":"S"}`: "fields: [Story Points, Severity]",
		} {
			if _, err := b.tryPlan(write); err == nil || !strings.Contains(err.Error(), line) {
				b.Errorf("%s: got %v, want %s", write, err, line)
			}
		}
		b.allow("Environment")
		b.run(`field.update ENG-2 {"Environment":"Live","environment":"Linux"}`)
		b.equal("the custom field", b.fields("ENG-2", "customfield_10004"), "Live")
	})
}

func TestATransitionsCommentIsNeverDropped(t *testing.T) {
	onDemandingSites(t, func(b *bench) {
		_, err := b.tryApply(b.plan(`status.transition ENG-2 {"status":"Blocked"}`))
		b.refused(err, ledger.WriteRejected, "comment")
		for _, c := range []struct {
			key, input string
			steps      int
		}{
			{"ENG-2", `"status":"Blocked","fields":{"originalEstimate":"2h"}`, 1},
			{"ENG-7", `"status":"Done"`, 2},
			{"HELP-1", `"status":"Resolved","fields":{"resolution":"Done"},"internal":true`, 2},
		} {
			steps := b.applySet(b.tryPlan(`status.transition ` + c.key + ` {"comment":"Over to @[Sam Lee]",` + c.input + `}`))
			b.equal(c.key+"'s steps and comments", fmt.Sprint(len(steps), len(b.sim.Issue(c.key).Comments)), fmt.Sprint(c.steps, 1))
		}
		_, err = b.tryPlan(`status.transition ENG-7 {"status":"Done","comment":"Again"}`)
		b.refused(err, ledger.NoChange, "comment is not added")
		_, err = b.tryPlan(`status.transition HELP-1 {"status":"Waiting for support","comment":"For whom?"}`)
		b.refused(err, ledger.InputInvalid, "internal")

		// The ledger's own comment is no conflict for the steps behind it.
		b.applySet(b.tryPlanSet(`status.transition ENG-6 {"status":"Blocked","comment":"Why"}`, `assignee.update ENG-6 {"assignee":"me"}`))

		// A move that fails takes its comment with it.
		set := b.plan(`status.transition OPS-1 {"status":"Escalated","comment":"Escalated"}`)
		_ = b.applier.ApplySet(b.Context(), set.Record.ID, func(int, int) {}) // the site tells what came of it
		b.equal("the comments after a failed move", fmt.Sprint(len(b.sim.Issue("OPS-1").Comments)), "0")

		lost := b.lose(b.plan(`status.transition ENG-4 {"status":"Blocked","fields":{"comment":"Lost"}}`), fault.LoseReply, func() {})
		b.equal("a move whose reply was lost", fmt.Sprint(lost.State, " ", lost.Receipt.Verified), "applied true")

		forced, err := b.tryPlan(`status.transition ENG-3 {"status":"Done","fields":{"comment":"Dropped"}}`)
		if b.cloud {
			b.refused(err, ledger.InputInvalid, "no screen")
			return
		}
		must(b.T, err)
		r, _ := b.tryApply(forced)
		b.equal("the differences", jsonOf(r.Receipt.Differences), `[{"field":"comment","expected":"Dropped","found":null}]`)
	})
}

func TestScreenFieldsConform(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]string{
		"create": `issue.create {"project":"ENG","issueType":"Bug","summary":"S",` + requiredOfABug + `}`,
		"edit":   `field.update ENG-1 {"reporter":"Sam Lee",` + requiredOfABug + `}`,
		"move":   `status.transition ENG-1 {"status":"Blocked","fields":{"comment":"Waiting for **legal**."}}`,
	} {
		for site, options := range map[string]simulator.Options{"cloud": cloud, "data center": dataCenter} {
			t.Run(name+"/"+site, func(t *testing.T) {
				t.Parallel()
				conformance.Run(t, func(t *testing.T) conformance.Fixture {
					const first = `issue.create {"project":"ENG","issueType":"Task","summary":"First"}`
					f := fixture(t, demanding(options), first, withIDs(options.Deployment == simulator.Cloud, write), "")
					if name != "move" {
						f.Fields = []string{"Squad", "Servers", "Account"}
					}
					return f
				})
			})
		}
	}
}

// Before environment was a key, an input that spelled it so meant the custom field. Such plans are in stored ledgers.
func TestAStoredPlanKeepsItsCustomFieldCalledEnvironment(t *testing.T) {
	t.Parallel()
	b := newBench(t, demanding(cloud))
	b.sim.SeedSample()
	b.allow("Environment")
	planned := b.plan(`field.update ENG-2 {"Environment":"Live"}`)
	stored, receipt := *planned.Plan, b.apply(planned).Receipt
	stored.Input = ledger.JSON(`{"environment":"Live"}`)
	stored.Resolved = ledger.JSON(strings.NewReplacer("field: Environment", "field: environment", "Environment: ", "environment: ").Replace(string(stored.Resolved)))
	reversal, err := b.jira.Undo(&stored, receipt)
	must(t, err)
	b.equal("the undo", string(reversal.Intent.Input), `{"customfield_10004":null}`)
}
