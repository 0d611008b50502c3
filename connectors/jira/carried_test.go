package jira_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

// theirs marks a colleague's text that no plan replaces.
const theirs = "Quokka"

// lastSent is the body of the last write that the site got.
func (b *bench) lastSent() string {
	writes := b.sim.Faults.Log(fault.Writes())
	return string(writes[len(writes)-1].Body)
}

// colleaguesIssue has a summary and a description by a colleague. Only its sections One, Two and Last are for replacing.
func (b *bench) colleaguesIssue() string {
	key := b.newIssue()
	b.sim.Edit(key, "summary", theirs+" sighted")
	text := "%[1]s intro \r\n\r\nh2. One\r\n\r\nFirst\r\n\r\nh2. Kept %[1]s\r\n{panel}%[1]s{panel}\r\n\r\nh2. Two\r\nSecond\r\nh2. Last\r\n!end.png!"
	if b.cloud {
		paragraph := func(text string) string {
			return `{"type":"paragraph","content":[{"type":"text","text":"` + text + `"}]}`
		}
		heading := func(text string) string {
			return `{"type":"heading","attrs":{"level":2},"content":[{"type":"text","text":"` + text + `"}]}`
		}
		panel := func(text string) string {
			return `{"type":"panel","attrs":{"panelType":"info"},"content":[` + paragraph(text) + `]}`
		}
		text = `{"version":1,"type":"doc","content":[` + strings.Join([]string{
			paragraph("%[1]s intro"), heading("One"), paragraph("First"), heading("Kept %[1]s"), panel("%[1]s"),
			heading("Two"), paragraph("Second"), heading("Last"), panel("End"),
		}, ",") + `]}`
	}
	b.sim.Edit(key, "description", fmt.Sprintf(text, theirs))
	return key
}

// description has one kind of line end, since Jira may change those.
func (b *bench) description(key string) string {
	return strings.ReplaceAll(b.sim.Issue(key).Description, "\r\n", "\n")
}

func (b *bench) keptNothingOfTheirs() {
	b.Helper()
	for _, e := range b.host.Events() {
		if bytes.Contains(e.Data, []byte(theirs)) {
			b.Errorf("a colleague's text is in %s", e.Data)
		}
	}
}

func TestEditsOfAPartAreUndoneWithoutKeepingTheRest(t *testing.T) {
	onSites(t, func(b *bench) {
		dice := rand.New(rand.NewPCG(1, 2))
		for round := range 12 {
			key := b.colleaguesIssue()
			text := func() string { return b.description(key) }
			var ids []ledger.ID
			states := []string{text()}
			for i := range 1 + round%4 {
				typed := jsonOf(fmt.Sprintf([]string{"Note %d", "- [ ] task %d\n\nMore", "```\ncode %d\n\n```"}[dice.IntN(3)], i))
				edit := `{"append":` + typed + `}`
				if section := dice.IntN(5); section < 3 {
					edit = `{"section":"` + []string{"One", "Two", "Last"}[section] + `","text":` + []string{typed, typed, `""`}[dice.IntN(3)] + `}`
				}
				if p, err := b.tryPlan("description.update " + key + " " + edit); ledger.CodeOf(err) != ledger.NoChange {
					must(b.T, err)
					ids, states = append(ids, b.apply(p).ID), append(states, text())
				}
			}
			if round%3 == 0 {
				for i, id := range slices.Backward(ids) {
					b.applySet(b.tryUndo(id))
					b.equal("the text after one more undo", text(), states[i])
				}
				_, err := b.tryUndo(ids[0])
				b.refused(err, ledger.NoChange, "already has")
				continue
			}
			undone := b.applySet(b.tryUndo(ids...))
			b.equal("the text after an undo of all", text(), states[0])
			b.applySet(b.tryUndo(undone[0].ID))
			b.equal("the text after an undo of the undo", text(), states[len(ids)])
		}
		b.keptNothingOfTheirs()
	})
}

func TestEditsOfAPartAndOfTheWholeAreUndoneTogether(t *testing.T) {
	onSites(t, func(b *bench) {
		const appends, replaces = `{"append":"More"}`, `{"replace":"New"}`
		for _, edits := range [][2]string{{appends, replaces}, {replaces, appends}} {
			key := b.colleaguesIssue()
			was := b.description(key)
			b.applySet(b.tryUndo(b.runAll("description.update "+key+" "+edits[0], "description.update "+key+" "+edits[1])...))
			b.equal(fmt.Sprint("the text after an undo of ", edits), b.description(key), was)
		}
	})
}

func TestAPartialEditShowsWhatGoesAndWhatComes(t *testing.T) {
	onSites(t, func(b *bench) {
		key := b.colleaguesIssue()
		p := b.plan(`description.update ` + key + ` {"section":"One","text":"First\n\nand more"}`).Plan
		_, before, _ := strings.Cut(string(p.Before["description"]), "]")
		_, after, _ := strings.Cut(string(p.Preview.After["description"]), "]")
		b.equal("the preview", before+after, `\n\nFirst\n\n[unchanged text]"\n\nFirst\n\nand more\n\n[unchanged text]"`)
		last := b.plan(`description.update ` + key + ` {"section":"Last","text":"x"}`).Plan
		if warnings := strings.Join(last.Preview.Warnings, " "); strings.Count(warnings, "The section will lose 1 ") != 1 {
			b.Errorf("the warnings are %s", warnings)
		}
	})
}

func TestConflictsAndReceiptsNameAWatchedTextWithoutKeepingIt(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, field := range []string{"summary", "description"} {
			for _, write := range []string{
				`comment.add $KEY {"text":"Hi"}`, `description.update $KEY {"append":"More"}`, `description.update $KEY {"section":"Two","text":"x"}`,
			} {
				key := b.colleaguesIssue()
				p := b.plan(strings.ReplaceAll(write, "$KEY", key))
				b.sim.Edit(key, field, theirs+" again")
				_, err := b.tryApply(p)
				b.refused(err, ledger.Conflict, field+" has other text")
			}

			key := b.colleaguesIssue()
			p := b.plan(`status.transition ` + key + ` {"status":"Done"}`)
			b.before(isWrite, func() fault.Fault {
				b.sim.Edit(key, field, theirs+" in the gap")
				return fault.Fault{}
			})
			_, err := b.tryApply(p)
			b.refused(err, ledger.VerificationFailed, "Dana Whitfield changed "+field)
		}

		for field, write := range map[string]string{
			"summary": `field.update $KEY {"summary":"Ours"}`, "description": `description.update $KEY {"replace":"Ours"}`,
			"Acceptance Criteria": `field.update $KEY {"Acceptance Criteria":"Ours"}`,
		} {
			key := b.newIssue()
			p := b.plan(strings.ReplaceAll(write, "$KEY", key))
			b.sim.Edit(key, field, theirs+" was first")
			_, err := b.tryApply(p)
			b.refused(err, ledger.Conflict, field+" has other text")
			b.refused(b.tryRetry(p.Record.ID), ledger.Conflict, theirs+" was first")
		}

		key := b.colleaguesIssue()
		appended := b.run(`description.update ` + key + ` {"append":"More"}`)
		undo, err := b.tryUndo(appended.ID)
		must(b.T, err)
		b.sim.Edit(key, "description", theirs+" since")
		_, err = b.tryApply(undo)
		b.refused(err, ledger.Conflict, "description has other text")
		_, err = b.tryUndo(appended.ID)
		b.refused(err, ledger.Conflict, "description has other text")
		_, err = b.planner.Overwrite(b.Context(), undo.Record.ID, ledger.Terms{})
		b.refused(err, ledger.Conflict, "no longer the text")
		b.keptNothingOfTheirs()
	})
}

func TestAPartialEditSettlesAndIsUndoneByItsHashes(t *testing.T) {
	onSites(t, func(b *bench) {
		key := b.colleaguesIssue()
		was, write := b.description(key), `description.update `+key+` {"append":"More"}`
		landed := b.lose(b.plan(write), fault.LoseReply, func() {})
		b.equal("a lost reply", fmt.Sprint(landed.State, landed.Receipt.Verified), "appliedtrue")
		b.applySet(b.tryUndo(landed.ID))
		b.equal("the text after the undo", b.description(key), was)

		other := b.plan(`description.update ` + b.colleaguesIssue() + ` {"append":"More"}`)
		b.equal("a lost request", string(b.lose(other, fault.DropRequest, func() {}).State), "failed")

		b.sim.DropMarkers(true)
		unmarked := b.lose(b.plan(write), fault.LoseReply, func() {})
		_, err := b.applier.Resolve(b.Context(), unmarked.ID, true, "", "I looked")
		must(b.T, err)
		b.applySet(b.tryUndo(unmarked.ID))
		b.equal("the text after the undo of a person's verdict", b.description(key), was)

		b.sim.DropMarkers(false)
		key = b.colleaguesIssue()
		changed := b.lose(b.plan(`description.update `+key+` {"append":"More"}`), fault.LoseReply, func() { b.sim.Edit(key, "description", theirs) })
		b.equal("a lost reply, and then a colleague's edit", fmt.Sprint(changed.State, changed.Receipt.Verified), "appliedfalse")
		b.keptNothingOfTheirs()
	})
}

func TestAChangeOfLayoutAloneStopsAPartialEdit(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	const image = `{"version":1,"type":"doc","content":[{"type":"mediaSingle","attrs":{"layout":"%s"},"content":[` +
		`{"type":"media","attrs":{"type":"external","url":"https://example.com/a.png"}}]}]}`
	b.sim.Edit("ENG-1", "description", fmt.Sprintf(image, "center"))
	p := b.plan(`description.update ENG-1 {"append":"More"}`)
	b.sim.Edit("ENG-1", "description", fmt.Sprintf(image, "wide"))
	_, err := b.tryApply(p)
	b.refused(err, ledger.Conflict, "description has other text")
}

func TestARevertThatUndoDidNotWriteIsRefused(t *testing.T) {
	onSites(t, func(b *bench) {
		undo, err := b.tryUndo(b.run(`description.update ENG-2 {"append":"More"}`).ID)
		must(b.T, err)
		honest := string(undo.Plan.Input)
		for _, in := range []string{
			`{"revert":"x"}`, `{"revert":"{}"}`, strings.Replace(honest, `at\":`, `at\":-`, 1), strings.Replace(honest, `at\":`, `at\":9`, 1),
			strings.Replace(honest, `drop\":`, `put\":[7],\"none\":`, 1),
		} {
			_, err := b.tryPlan("description.update ENG-2 " + in)
			b.refused(err, ledger.InputInvalid, "revert")
		}
	})
}
