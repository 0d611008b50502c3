package jira_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

// Before these names were keys, an input that spelled one so meant a custom field. Such plans are in stored ledgers.
func TestAStoredPlanKeepsTheCustomFieldWhoseNameBecameAKey(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"From":        `issue.create {"project":"ENG","issueType":"Task","summary":"Old","From":["Live","Test"]}`,
		"Children":    `issue.create {"project":"ENG","issueType":"Task","summary":"Old","Children":["Live"]}`,
		"Environment": `field.update ENG-2 {"Environment":["Live","Test"]}`,
		"Reporter":    `status.transition ENG-2 {"status":"Parked","fields":{"Reporter":["Live","Test"]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const id = "customfield_10004"
			options := cloud
			options.Setup = simulator.SampleSetup()
			options.Setup.Fields = append(options.Setup.Fields,
				simulator.CustomField{ID: id, Name: name, Type: "multiselect", Options: []string{"Live", "Test"}})
			flow := &options.Setup.Projects[0].Workflow
			flow.Statuses = append(flow.Statuses, simulator.Status{Name: "Parked", Category: "indeterminate"})
			flow.Transitions = append(flow.Transitions, simulator.Transition{ID: "51", Name: "Parked", To: "Parked", Screen: []string{id}})
			b := newBench(t, options)
			b.sim.SeedSample()
			b.allow(id)
			planned, key := b.plan(line), strings.ToLower(name)
			stored := *planned.Plan
			stored.Input = ledger.JSON(strings.Replace(string(stored.Input), name, key, 1))
			stored.Resolved = ledger.JSON(strings.NewReplacer("field: "+name, "field: "+key, name+": ", key+": ").Replace(string(stored.Resolved)))

			r := b.lose(planned, fault.LoseReply, func() {})
			finding, err := b.jira.Find(b.Context(), &ledger.Attempt{Plan: &stored, Marker: r.Marker(), Planned: r.Created, Scope: ledger.Scope{Fields: []string{id}}})
			if err != nil || finding.Receipt == nil || !finding.Receipt.Verified {
				t.Fatalf("the look gave %s, %v", jsonOf(finding), err)
			}
			again, err := b.jira.Parse(b.jira.Restate(&stored))
			if must(t, err); !strings.Contains(string(again.Input), `"`+id+`":["Live"`) || strings.Contains(string(again.Input), key) {
				t.Errorf("the write is now %s", again.Input)
			}
			if name == "Environment" {
				reversal, err := b.jira.Undo(&stored, r.Receipt)
				must(t, err)
				b.equal("the undo", string(reversal.Intent.Input), `{"`+id+`":[]}`)
			}
		})
	}
}

func TestAStoredEditOfAFieldCalledJustAsASystemOneIsUndone(t *testing.T) {
	t.Parallel()
	const id = "customfield_10004"
	options := cloud
	options.Setup = simulator.SampleSetup()
	options.Setup.Fields = append(options.Setup.Fields, simulator.CustomField{ID: id, Name: "Stage", Type: "textfield"})
	b := newBench(t, options)
	b.sim.SeedSample()
	b.allow(id)
	b.sim.Edit("ENG-2", "Stage", "Test")
	planned := b.plan(`field.update ENG-2 {"Stage":"Live"}`)
	var stored struct {
		Plan    *ledger.Plan
		Receipt *ledger.Receipt
	}
	stored.Plan, stored.Receipt = planned.Plan, b.apply(planned).Receipt
	renamed := ledger.JSON(strings.ReplaceAll(jsonOf(stored), "Stage", "environment"))
	stored.Plan, stored.Receipt = nil, nil
	must(t, ledger.Unmarshal(renamed, &stored))
	reversal, err := b.jira.Undo(stored.Plan, stored.Receipt)
	must(t, err)
	b.equal("the undo", string(reversal.Intent.Input), `{"`+id+`":"Test"}`)
	b.equal("what it expects", jsonOf(reversal.Expect), jsonOf(ledger.Values{ledger.CustomField("environment", id): ledger.JSON(`"Live"`)}))
}
